//! The 3D commands as they lie in memory.

use bytemuck::{Pod, Zeroable};

use crate::gpu::wire::{Command, wire_structs};

/// The most bytes of a capability set that a reply can hold.
pub const CAPSET_BYTES: usize = 2024;

wire_structs! {
    /// Asks which capability set has a place in the device's list.
    GetCapsetInfo = 0x108 => 0x1102, CapsetInfo {
        /// The place.
        index: u32,
        /// Zero.
        padding: u32,
    }

    /// The reply to [`GetCapsetInfo`].
    CapsetInfo {
        /// 1 for VirGL, 2 for its extended form.
        id: u32,
        /// The newest version of the set.
        version: u32,
        /// Its size in bytes.
        size: u32,
        /// Zero.
        padding: u32,
    }

    /// Asks for a capability set.
    GetCapset = 0x109 => 0x1103, [u8; CAPSET_BYTES] {
        /// As in [`CapsetInfo`].
        id: u32,
        /// As in [`CapsetInfo`].
        version: u32,
    }

    /// Makes the context that the request's header names.
    CreateContext = 0x200 {
        /// How many bytes of `name` count.
        name_length: u32,
        /// Zero for VirGL.
        kind: u32,
        /// What the host's messages call it.
        name: [[u8; 32]; 2],
    }

    /// Destroys the context that the request's header names.
    DestroyContext = 0x201 {}

    /// Lets a context use a resource.
    AttachResource = 0x202 {
        /// The resource.
        resource: u32,
        /// Zero.
        padding: u32,
    }

    /// Takes a resource out of a context.
    DetachResource = 0x203 {
        /// The resource.
        resource: u32,
        /// Zero.
        padding: u32,
    }

    /// Makes a buffer or a texture on the host.
    CreateResource3d = 0x204 {
        /// Any unused id but zero.
        resource: u32,
        /// 0 for a buffer, 2 for a two-dimensional texture.
        target: u32,
        /// A [`Format`](super::Format).
        format: u32,
        /// What it may be used as.
        bind: u32,
        /// Width, height and depth. A buffer's width is its size in bytes.
        size: [u32; 3],
        /// How many layers it has.
        layers: u32,
        /// The number of its smallest mip level.
        last_level: u32,
        /// Samples a pixel, or zero.
        samples: u32,
        /// Zero.
        flags: u32,
        /// Zero.
        padding: u32,
    }

    /// A box of a resource, and its place in the resource's backing.
    Region {
        /// The box's first column, row and layer.
        origin: [u32; 3],
        /// Its width, height and depth.
        size: [u32; 3],
        /// Where its first pixel is in the backing, in bytes.
        offset: u64,
        /// The resource.
        resource: u32,
        /// The mip level.
        level: u32,
        /// Bytes from one row of the backing to the next.
        stride: u32,
        /// Bytes from one layer to the next, or zero.
        layer_stride: u32,
    }

    /// Copies from a resource's backing to the host.
    TransferToHost = 0x205 {
        /// What to copy.
        region: Region,
    }

    /// Copies from the host to a resource's backing.
    TransferFromHost = 0x206 {
        /// What to copy.
        region: Region,
    }

    /// Runs the command stream that follows.
    Submit = 0x207 {
        /// Its size in bytes.
        size: u32,
        /// Zero.
        padding: u32,
    }
}
