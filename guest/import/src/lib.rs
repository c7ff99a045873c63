//! Reads model files into a plain [`Model`], on the host.

#![deny(missing_docs)]

mod error;
mod model;

use std::path::Path;

pub use error::Error;
pub use model::*;

/// Reads a model file and the files that it names.
pub fn load(path: impl AsRef<Path>) -> Result<Model, Error> {
    Err(Error { path: path.as_ref().into(), cause: "not a known kind of model file".into() })
}
