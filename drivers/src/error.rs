//! What can go wrong with a device.

use crate::gpu::wire::Refusal;

/// Why a driver could not do what it was asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The device did not answer in time, and was reset.
    #[error("the device did not answer in time")]
    Timeout,
    /// The device broke a rule of virtio, as described, and was reset.
    #[error("the device {0}")]
    Broken(&'static str),
    /// The GPU answered a command with an error.
    #[error("the device refused command {command:#06x}: {reason}")]
    Refused {
        /// The command's number.
        command: u32,
        /// The device's answer.
        reason: Refusal,
    },
    /// The device lacks the feature named.
    #[error("the device does not offer {0}")]
    Unsupported(&'static str),
    /// The call itself was wrong, as described.
    #[error("{0}")]
    Misuse(&'static str),
    /// Every command slot is taken: finish an earlier command first.
    #[error("too many commands are unfinished")]
    Busy,
    /// The device was reset after the command was submitted.
    #[error("the device was reset before it finished the command")]
    Abandoned,
    /// No client is connected to the serial port, or the last one has just left.
    #[error("the client is not connected")]
    Disconnected,
    /// A queue or the configuration could not be set up.
    #[error(transparent)]
    Virtio(#[from] virtio_drivers::Error),
}
