//! Generated scenes, each of which loads another part of a renderer.

mod builder;
mod opaque;
mod shapes;
mod textures;
mod transparent;

use clap::ValueEnum;
use smalti_import::Model;

use builder::Builder;

/// A generated scene.
#[derive(Clone, Copy, ValueEnum)]
pub enum Name {
    /// One textured cube: the fixed cost of a frame
    Cube,
    /// A landscape of blocks in chunks, with a nearest-filtered texture
    Blocks,
    /// A vaulted hall with large trilinear textures and much that is hidden
    Hall,
    /// A million untextured triangles of about a pixel
    Dense,
    /// 4,000 small objects, many outside the view
    Crowd,
    /// Trees of alpha-masked, double-sided cards
    Foliage,
    /// 4,000 blended sprites
    Particles,
}

impl Name {
    /// The same model for the same seed.
    pub fn generate(self, seed: u64) -> Model {
        let mut builder = Builder::new(seed);
        match self {
            Self::Cube => opaque::cube(&mut builder),
            Self::Blocks => opaque::blocks(&mut builder),
            Self::Hall => opaque::hall(&mut builder),
            Self::Dense => opaque::dense(&mut builder),
            Self::Crowd => opaque::crowd(&mut builder),
            Self::Foliage => transparent::foliage(&mut builder),
            Self::Particles => transparent::particles(&mut builder),
        }
        builder.model
    }
}
