//! Why a file could not be read.

use std::path::PathBuf;

/// A file that could not be read, and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    /// The model file.
    pub path: PathBuf,
    /// What is wrong with it, as a phrase for people.
    pub cause: String,
}

/// Inside the crate an error is its cause alone; [`load`](crate::load) adds the file.
pub(crate) type Result<T, E = String> = std::result::Result<T, E>;

/// Returns the formatted cause as an error unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($cause:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($cause)+));
        }
    };
}
pub(crate) use ensure;
