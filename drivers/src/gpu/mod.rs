//! virtio-gpu: [`Gpu`] sends any command, and [`Scanout`] uses it to show frames.

mod commands;
mod control;
mod scanout;
pub mod virgl;
pub mod wire;

pub use control::{Gpu, Reply, Request, Ticket};
pub use scanout::Scanout;
pub use wire::Rect;
