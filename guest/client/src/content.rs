//! What there is to draw.

use std::path::Path;

use smalti_protocol::pack::Pack;
use smalti_protocol::request::OpenScene;

use crate::pack::{self, Packed};
use crate::{Error, Result};

/// A scene for [`Guest::load`](crate::Guest::load).
pub enum Content {
    /// A scene pack, to be uploaded.
    Pack(Packed),
    /// A scene that the guest already has.
    BuiltIn(OpenScene),
}

impl Content {
    /// Reads a model file, or a pack that `smalti pack` wrote.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        pack::load(path.as_ref()).map(Self::Pack).map_err(Error::Input)
    }

    /// The pack, for its cameras and animations, unless the scene is built in.
    pub fn pack(&self) -> Option<Pack<'_>> {
        match self {
            Self::Pack(packed) => Pack::open(&packed.words).ok(),
            Self::BuiltIn(_) => None,
        }
    }

    /// What was missing or left out, one sentence each.
    pub fn warnings(&self) -> &[String] {
        match self {
            Self::Pack(packed) => &packed.warnings,
            Self::BuiltIn(_) => &[],
        }
    }
}
