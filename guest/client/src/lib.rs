//! Starts a Smalti guest, or connects to one, and gets pictures from it.

pub mod image;
mod machine;
pub mod output;
pub mod pack;
pub mod qemu;

pub use machine::{Accel, Machine, MachineOptions};
