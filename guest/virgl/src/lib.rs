//! Draws the renderer's [`Frame`](smalti_render::Frame)s on the host's GPU through VirGL, with no heap.
//!
//! Culling and the order of draws are the software renderer's own. Only the drawing differs.

#![cfg_attr(not(test), no_std)]
#![deny(missing_docs)]

mod constants;
mod pass;
mod program;
mod renderer;
mod resident;
mod target;
mod upload;

pub use renderer::{Virgl, scratch_bytes};
pub use resident::Slot;

/// Why VirGL did not draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The device failed, or has no VirGL.
    #[error("virtio-gpu: {0}")]
    Device(#[from] smalti_drivers::Error),
    /// The frame is one that the software renderer refuses too, or too little memory was lent.
    #[error(transparent)]
    Render(#[from] smalti_render::Error),
    /// The draw with this number has a material that is Rust code.
    #[error("VirGL cannot run the Rust shader of draw {0}: draw this frame in software")]
    Shader(usize),
    /// The host's OpenGL has a lower limit than the frame needs.
    #[error("VirGL on this host allows {what} up to {limit}, and the frame has {value}")]
    Limit {
        /// What was measured.
        what: &'static str,
        /// Its value.
        value: u64,
        /// The greatest value allowed.
        limit: u32,
    },
    /// The host gave up on the context, as it does after a shader that it cannot compile or when its memory is full.
    #[error("the host's OpenGL rejected the frame; the VMM's standard error says why")]
    Rejected,
    /// The host's OpenGL is too old.
    #[error("VirGL needs GLSL 1.40 or later on the host, which has version {0}")]
    OldHost(u32),
}

impl Error {
    fn check(what: &'static str, value: u64, limit: u32) -> Result<u32, Self> {
        u32::try_from(value).ok().filter(|&value| value <= limit).ok_or(Self::Limit { what, value, limit })
    }
}

/// The handles of a context's objects.
mod handle {
    use crate::program::Program;

    pub const VERTEX_LAYOUT: u32 = 1;
    pub const COLOR_SURFACE: u32 = 2;
    pub const DEPTH_SURFACE: u32 = 3;
    /// Two each: for `Replace` and `Over`, and for the bound rasterizer and the one that replaces it.
    pub const BLENDS: u32 = 4;
    pub const RASTERIZERS: u32 = 6;
    /// Four, for each choice of depth test and depth write.
    pub const DEPTHS: u32 = 8;
    const SHADERS: u32 = 12;
    const TEXTURES: u32 = SHADERS + 2 * Program::COUNT as u32;

    /// A program's vertex and fragment shaders.
    pub fn shaders(program: Program) -> [u32; 2] {
        [0, 1].map(|stage| SHADERS + 2 * program.index() as u32 + stage)
    }

    /// The view and the sampler of a texture resource.
    pub fn texture(resource: u32) -> [u32; 2] {
        [0, 1].map(|part| TEXTURES + 2 * (resource % (1 << 30)) + part)
    }
}
