//! Why a request was not carried out.

use smalti_drivers::Error as DriverError;
use smalti_protocol::reply::{Reason, Refusal};
use smalti_protocol::{VERSION, pack};
use smalti_render::Error as RenderError;
use smalti_scene::Error as SceneError;
use smalti_virgl::Error as VirglError;

use crate::OutOfMemory;
use crate::canvas::CanvasError;
use crate::display::DisplayError;
use crate::link::LinkError;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error("there is no request of kind {0}")]
    UnknownKind(u16),
    #[error("the client speaks version {0} of the protocol, and the guest speaks version {VERSION}")]
    Version(u32),
    #[error("{0}")]
    Malformed(&'static str),
    #[error("the request does not match its checksum")]
    Checksum,
    #[error("{what} is {value}, and the limit is {limit}")]
    TooLarge { what: &'static str, value: u64, limit: u64 },
    #[error("there is no {0} {1}")]
    NotFound(&'static str, u32),
    #[error("{0}")]
    Absent(&'static str),
    #[error("{0}")]
    Unsupported(&'static str),
    #[error(transparent)]
    Memory(#[from] OutOfMemory),
    #[error(transparent)]
    Canvas(#[from] CanvasError),
    #[error(transparent)]
    Render(#[from] RenderError),
    #[error(transparent)]
    Pack(#[from] pack::Error),
    #[error(transparent)]
    Scene(#[from] SceneError),
}

impl Fault {
    /// Checks that `value` is at most `limit`.
    pub fn check_limit(what: &'static str, value: impl Into<u64>, limit: impl Into<u64>) -> Result<(), Self> {
        let (value, limit) = (value.into(), limit.into());
        if value <= limit { Ok(()) } else { Err(Self::TooLarge { what, value, limit }) }
    }

    /// Checks something that every sensible request meets.
    pub fn require(holds: bool, otherwise: &'static str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::Malformed(otherwise)) }
    }

    /// The typed part of the reply.
    pub fn refusal(&self) -> Refusal {
        let sized = |reason, needed, available| Refusal { reason, needed, available };
        let plain = |reason| sized(reason, 0, 0);
        match *self {
            Self::Link(_) | Self::Checksum => plain(Reason::Corrupt),
            Self::UnknownKind(_) => plain(Reason::Unknown),
            Self::Version(version) => sized(Reason::Unknown, version.into(), VERSION.into()),
            Self::TooLarge { value, limit, .. } => sized(Reason::TooLarge, value, limit),
            Self::Render(RenderError::OutOfRange { value, limit, .. }) if value > limit => {
                sized(Reason::TooLarge, value, limit)
            }
            Self::Scene(SceneError::TooManyDraws(draws)) => sized(Reason::TooLarge, draws, smalti_scene::MAX_DRAWS),
            Self::NotFound(..) | Self::Absent(_) | Self::Scene(SceneError::Missing { .. }) => plain(Reason::NotFound),
            Self::Unsupported(_) | Self::Canvas(CanvasError::Unsupported(_)) => plain(Reason::Unsupported),
            Self::Memory(OutOfMemory { needed, free })
            | Self::Canvas(CanvasError::Display(DisplayError::Memory(OutOfMemory { needed, free }))) => {
                sized(Reason::OutOfMemory, needed as u64, free as u64)
            }
            Self::Canvas(CanvasError::Render(error)) => Self::Render(error).refusal(),
            Self::Canvas(CanvasError::Virgl(error)) => match error {
                VirglError::Render(error) => Self::Render(error).refusal(),
                VirglError::Limit { value, limit, .. } => sized(Reason::TooLarge, value, limit.into()),
                VirglError::Device(error) if !matches!(error, DriverError::Unsupported(_)) => plain(Reason::Device),
                VirglError::Rejected => plain(Reason::Device),
                _ => plain(Reason::Unsupported),
            },
            Self::Canvas(_) => plain(Reason::Device),
            Self::Malformed(_) | Self::Render(_) | Self::Pack(_) | Self::Scene(_) => plain(Reason::Malformed),
        }
    }
}
