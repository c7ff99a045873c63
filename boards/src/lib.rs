//! Everything that differs between the machines that Smalti boots on.
//!
//! [`BOARDS`] describes each machine once; the linker's base address, QEMU's command line, the image formats and
//! the table in the documentation all follow from it. The `machine` feature adds the code that runs on them.
#![no_std]

mod description;
pub mod devicetree;
mod header;
pub mod inventory;
#[cfg(feature = "machine")]
#[allow(unsafe_code, reason = "this is the layer that touches the hardware")]
pub mod machine;

pub use description::{Arch, BOARDS, Board, Container, Emulation, FirmwarePartition, VirtioBus};
pub use header::Header;

/// The most cores that the kernel starts.
pub const MAX_CORES: usize = 64;

/// Starts the console line that says that all cores are up.
pub const READY_PREFIX: &str = "# Smalti ";

/// Starts the console line that says why the guest ends with a failure.
pub const FATAL_PREFIX: &str = "fatal: ";

/// Added to the exit code that an x86 guest gives QEMU's exit device, so that it cannot look like QEMU's own failure.
pub const X86_EXIT_BASE: u8 = 16;
