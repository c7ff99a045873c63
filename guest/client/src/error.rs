//! What can go wrong between a program and a guest.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use smalti_protocol::reply::Refusal;

/// Why a guest could not be started, reached or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The service refused a request, and can be asked again.
    #[error("{message}")]
    Refused {
        /// The reason, with any sizes.
        refusal: Refusal,
        /// The same for people.
        message: String,
    },
    /// A model or a pack could not be read. The text names the file.
    #[error("{0:#}")]
    Input(anyhow::Error),
    /// QEMU could not be started, or it or its guest has ended.
    #[error(transparent)]
    Qemu(#[from] crate::qemu::Error),
    /// A socket or serial device could not be opened.
    #[error("cannot connect to {}: {cause}", path.display())]
    Connect {
        /// Its path.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// The guest closed the link. The text is what it printed last, after a separator, or nothing.
    #[error("the guest closed the connection{0}")]
    Gone(String),
    /// The guest stopped answering.
    #[error("the guest hangs: no answer for {} s{last_words}", patience.as_secs_f32().round())]
    Hung {
        /// How long it was waited for.
        patience: Duration,
        /// What it printed last, after a separator, or nothing.
        last_words: String,
    },
    /// The guest sent something that the protocol does not allow.
    #[error("the guest's reply is damaged: {0}")]
    Protocol(&'static str),
    /// The system refused threads, memory or a socket.
    #[error(transparent)]
    System(#[from] io::Error),
}

/// The result of talking to a guest.
pub type Result<T, E = Error> = std::result::Result<T, E>;
