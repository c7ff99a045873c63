//! The block near the start of every kernel, through which the kernel and the image writer talk.

use bytemuck::{Pod, Zeroable};

/// The linker fills in the layout; the image writer fills in the scene and the arguments.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    /// The length of the executable part, at the start of the kernel; a multiple of 4 KiB.
    pub code_bytes: u32,
    /// The RAM that the kernel occupies, stacks included; a multiple of 4 KiB.
    pub memory_bytes: u32,
    /// The offset of the 32-bit PVH entry point (x86 only).
    pub pvh_entry: u32,
    /// The offset of the UEFI entry point (x86 only).
    pub uefi_entry: u32,
    /// The length of the scene pack that follows the kernel, at offset `memory_bytes`.
    pub scene_bytes: u64,
    /// The kernel arguments to use when the boot loader passes none, padded with zeros.
    pub arguments: [u8; Header::ARGUMENT_BYTES],
}

impl Header {
    /// Where the header is in the kernel: just after a Linux Image header.
    pub const OFFSET: usize = 64;
    /// The room for [`arguments`](Self::arguments).
    pub const ARGUMENT_BYTES: usize = 512;
}
