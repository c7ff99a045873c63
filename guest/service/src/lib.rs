//! What the guest does, on any machine: serve requests, show a scene, or check itself.
//!
//! A kernel implements [`Platform`] and calls [`run`]. The host runs the same serving code on threads.
#![cfg_attr(not(test), no_std)]

mod arguments;
mod boot;
mod canvas;
mod cores;
mod devices;
pub mod display;
pub mod link;
mod memory;
mod platform;
mod serve;
mod view;

pub use arguments::Arguments;
pub use boot::{Context, NoSuchLanes, choose_lanes, run};
pub use canvas::{Canvas, CanvasError};
pub use cores::Cores;
pub use devices::Devices;
pub use memory::{Block, Memory, OutOfMemory};
pub use platform::{Boot, Machine, Platform};
pub use serve::{bytes_to_serve, serve};
