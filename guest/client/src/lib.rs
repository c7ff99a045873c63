//! Starts a Smalti guest, or connects to one, and gets pictures from it.

mod machine;
pub mod output;

pub use machine::{Accel, Machine, MachineOptions};
