//! How a case ends.

use core::fmt::{self, Write};

/// A line of explanation.
pub type Text = heapless::String<118, u8>;

/// `Ok` is a pass.
pub type Outcome<T = ()> = Result<T, Stop>;

/// Why a case did not pass.
#[derive(Debug)]
pub enum Stop {
    Skipped(&'static str),
    /// The device did not answer.
    TimedOut,
    Failed(Text),
}

impl Stop {
    pub fn failed(reason: impl fmt::Display) -> Self {
        let mut text = Text::new();
        // A reason that is too long is cut.
        _ = write!(text, "{reason}");
        Self::Failed(text)
    }
}

impl From<smalti_drivers::Error> for Stop {
    fn from(error: smalti_drivers::Error) -> Self {
        if error == smalti_drivers::Error::Timeout { Self::TimedOut } else { Self::failed(error) }
    }
}

impl From<smalti_service::OutOfMemory> for Stop {
    fn from(_: smalti_service::OutOfMemory) -> Self {
        Self::Skipped("too little RAM")
    }
}
