//! virtio-gpu's 2D commands and replies as they lie in memory (virtio 1.2, section 5.7.6).

use core::fmt;

use bytemuck::{Pod, Zeroable};

/// The feature bit for 3D commands.
pub const FEATURE_VIRGL: u64 = 1 << 0;
/// The feature bit for [`GetEdid`].
pub const FEATURE_EDID: u64 = 1 << 1;
/// In [`Header::flags`]: answer only when the work is done, and echo the fence id.
pub const FLAG_FENCE: u32 = 1 << 0;
/// The reply to a command that has nothing to say.
pub const OK_NODATA: u32 = 0x1100;
/// The most outputs that a device can have.
pub const MAX_SCANOUTS: usize = 16;
/// The width and height of a cursor image.
pub const CURSOR_SIDE: u32 = 64;

/// What follows the [`Header`] of a request.
pub trait Command: Pod {
    /// The command's number.
    const KIND: u32;
    /// The number of its reply when it succeeds.
    const REPLY: u32 = OK_NODATA;
    /// The most bytes that follow that reply's header.
    const REPLY_BYTES: usize = 0;
}

/// Defines structs that can be sent as bytes, and their commands' numbers.
macro_rules! wire_structs {
    ($($(#[$doc:meta])* $name:ident $(= $kind:literal $(=> $reply:literal, $answer:ty)?)? {
        $($(#[$field_doc:meta])* $field:ident: $type:ty,)*
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
        #[repr(C)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        $(impl Command for $name {
            const KIND: u32 = $kind;
            $(const REPLY: u32 = $reply;
            const REPLY_BYTES: usize = size_of::<$answer>();)?
        })?
    )*};
}
pub(crate) use wire_structs;

wire_structs! {
    /// The start of every request and reply.
    Header {
        /// The number of the command or reply.
        kind: u32,
        /// [`FLAG_FENCE`] or nothing.
        flags: u32,
        /// Echoed in the reply to a fenced command.
        fence: u64,
        /// The 3D context, or zero.
        context: u32,
        /// Zero.
        ring: u32,
    }

    /// A rectangle of pixels, from the top left.
    Rect {
        /// The left edge.
        x: u32,
        /// The top edge.
        y: u32,
        /// The number of columns.
        width: u32,
        /// The number of rows.
        height: u32,
    }

    /// One output, in the reply to [`GetDisplayInfo`].
    Output {
        /// Its preferred place and size.
        rect: Rect,
        /// Not zero if a display is connected.
        enabled: u32,
        /// Unused.
        flags: u32,
    }

    /// A piece of a resource's backing.
    MemoryEntry {
        /// Where the device finds it.
        address: u64,
        /// Its length in bytes.
        length: u32,
        /// Zero.
        padding: u32,
    }

    /// Asks for all the [`Output`]s.
    GetDisplayInfo = 0x100 => 0x1101, [Output; MAX_SCANOUTS] {}

    /// Makes a picture on the host.
    CreateResource = 0x101 {
        /// Any unused id but zero.
        resource: u32,
        /// A [`Format`].
        format: u32,
        /// The number of columns.
        width: u32,
        /// The number of rows.
        height: u32,
    }

    /// Destroys a resource.
    UnrefResource = 0x102 {
        /// Its id.
        resource: u32,
        /// Zero.
        padding: u32,
    }

    /// Shows part of a resource on an output.
    SetScanout = 0x103 {
        /// The part.
        rect: Rect,
        /// The output.
        scanout: u32,
        /// The resource, or zero to switch the output off.
        resource: u32,
    }

    /// Brings the outputs that show a resource up to date.
    Flush = 0x104 {
        /// The part that changed.
        rect: Rect,
        /// The resource.
        resource: u32,
        /// Zero.
        padding: u32,
    }

    /// Copies from a resource's backing to the host.
    Transfer = 0x105 {
        /// The part of the resource to fill.
        rect: Rect,
        /// Where in the backing to start, in bytes. Devices agree on its meaning only if `rect` starts at (0, 0).
        offset: u64,
        /// The resource.
        resource: u32,
        /// Zero.
        padding: u32,
    }

    /// Gives a resource the [`MemoryEntry`]s that follow.
    AttachBacking = 0x106 {
        /// The resource.
        resource: u32,
        /// How many entries follow.
        entries: u32,
    }

    /// Takes a resource's backing away.
    DetachBacking = 0x107 {
        /// The resource.
        resource: u32,
        /// Zero.
        padding: u32,
    }

    /// Asks for an output's EDID. The reply is a length, four bytes of padding and up to 1,024 bytes.
    GetEdid = 0x10a => 0x1104, [u8; 8 + 1024] {
        /// The output.
        scanout: u32,
        /// Zero.
        padding: u32,
    }

    /// What follows [`UPDATE_CURSOR`] and [`MOVE_CURSOR`] on the cursor queue.
    Cursor {
        /// The output.
        scanout: u32,
        /// The column that the hot spot is in.
        x: u32,
        /// Its row.
        y: u32,
        /// Zero.
        padding: u32,
        /// A square resource of [`CURSOR_SIDE`], or zero to hide the cursor.
        resource: u32,
        /// The column and row of the hot spot in the image.
        hot: [u32; 2],
        /// Zero.
        end_padding: u32,
    }
}

/// The command that sets the cursor's image and place.
pub const UPDATE_CURSOR: u32 = 0x300;
/// The command that only moves the cursor.
pub const MOVE_CURSOR: u32 = 0x301;

impl Rect {
    /// A rectangle at (0, 0).
    pub const fn sized(width: u32, height: u32) -> Self {
        Self { x: 0, y: 0, width, height }
    }

    /// Whether it has no pixels.
    pub const fn is_empty(self) -> bool {
        self.width == 0 || self.height == 0
    }

    /// The part that lies within a picture of the given size.
    pub fn clipped(self, width: u32, height: u32) -> Self {
        let (x, y) = (self.x.min(width), self.y.min(height));
        Self { x, y, width: self.width.min(width - x), height: self.height.min(height - y) }
    }
}

/// The formats of a 2D resource, named by the order of their bytes in memory. X is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The word `0xAARRGGBB`.
    Bgra = 1,
    /// The word `0x00RRGGBB`.
    Bgrx = 2,
    /// The word `0xBBGGRRAA`.
    Argb = 3,
    /// The word `0xBBGGRR00`.
    Xrgb = 4,
    /// The word `0xAABBGGRR`.
    Rgba = 67,
    /// The word `0xRRGGBB00`.
    Xbgr = 68,
    /// The word `0xRRGGBBAA`.
    Abgr = 121,
    /// The word `0x00BBGGRR`.
    Rgbx = 134,
}

/// The number of an error reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal(pub u32);

impl Refusal {
    /// No reason is given.
    pub const UNSPECIFIED: Self = Self(0x1200);
    /// The host has no room.
    pub const OUT_OF_MEMORY: Self = Self(0x1201);
    /// There is no such output.
    pub const INVALID_SCANOUT: Self = Self(0x1202);
    /// There is no such resource, or there is one already.
    pub const INVALID_RESOURCE: Self = Self(0x1203);
    /// There is no such 3D context.
    pub const INVALID_CONTEXT: Self = Self(0x1204);
    /// A rectangle, a format or some other field is wrong.
    pub const INVALID_PARAMETER: Self = Self(0x1205);

    /// The refusal that a reply's number stands for, if it is an error.
    pub fn from_reply(kind: u32) -> Option<Self> {
        (kind >> 8 == Self::UNSPECIFIED.0 >> 8).then_some(Self(kind))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let meaning = match *self {
            Self::OUT_OF_MEMORY => "out of host memory",
            Self::INVALID_SCANOUT => "invalid scanout id",
            Self::INVALID_RESOURCE => "invalid resource id",
            Self::INVALID_CONTEXT => "invalid context id",
            Self::INVALID_PARAMETER => "invalid parameter",
            _ => "unspecified error",
        };
        write!(out, "{meaning} ({:#06x})", self.0)
    }
}
