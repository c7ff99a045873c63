//! What the guest does, on any machine: serve requests, show a scene, or check itself.
//!
//! A kernel implements [`Platform`] and calls [`run`]. The host runs the same serving code on threads.
#![cfg_attr(not(test), no_std)]

mod arguments;
mod boot;
mod cores;
mod devices;
pub mod display;
mod memory;
mod platform;

pub use arguments::Arguments;
pub use boot::run;
pub use cores::Cores;
pub use devices::Devices;
pub use memory::{Block, Memory, OutOfMemory};
pub use platform::{Boot, Machine, Platform};
