//! virtio-gpu's 3D commands, and VirGL, the command stream that they carry.
//!
//! A [`Context`] makes resources and moves pixels; an [`Encoder`] writes state and draws for it. QEMU answers most
//! wrong 3D commands with success, and names the fault only on its own standard error.

mod context;
mod encoder;
mod state;
#[cfg(test)]
mod tests;
pub mod wire;

pub use context::{Capabilities, Context, Control, Resource, Texels};
pub use encoder::Encoder;
pub use state::*;
