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
