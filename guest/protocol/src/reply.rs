//! What the service answers.

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use crate::header::kinds;
use crate::request::Encoding;

kinds! {
    Done = 128,
    Refusal = 129,
    Ready = 130,
    Welcome = 131,
    SceneInfo = 132,
    Drawn = 133,
    Pixels = 134,
    Checksum = 135,
    Status = 136,
    Trace = 137,
}

/// The request was carried out.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Done;

/// Why a request was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, CheckedBitPattern, NoUninit)]
#[repr(u64)]
pub enum Reason {
    /// The kind of request or the version of the protocol is unknown.
    Unknown = 1,
    /// The length or a value makes no sense.
    Malformed = 2,
    /// The body does not match its checksum, or stopped coming.
    Corrupt = 3,
    /// A [limit](crate::limits) is passed.
    TooLarge = 4,
    /// The guest's memory is too small or too full.
    OutOfMemory = 5,
    /// There is no such mesh, texture, object, node, camera, animation or frame.
    NotFound = 6,
    /// This machine cannot do it.
    Unsupported = 7,
    /// The display device failed.
    Device = 8,
}

/// The request was refused, and the service goes on. Followed by a sentence for people, in UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, CheckedBitPattern, NoUninit)]
#[repr(C)]
pub struct Refusal {
    /// Why.
    pub reason: Reason,
    /// What was asked for, if it was too large or memory ran out.
    pub needed: u64,
    /// The limit, or the free bytes.
    pub available: u64,
}

/// Sent unasked, with tag 0, when the service starts to listen: a `Hello` sent earlier may have been lost.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Ready;

/// What the service runs on. Names are ASCII, padded with zero bytes.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Welcome {
    /// The [`VERSION`](crate::VERSION) that it speaks.
    pub version: u32,
    /// The cores that draw.
    pub cores: u32,
    /// The bytes that it has for scenes and pictures.
    pub memory: u64,
    /// The vector back end: `scalar`, `avx2`, `avx512` or `neon`.
    pub lanes: [u8; 16],
    /// The display: `virtio-gpu`, `framebuffer` or `none`.
    pub display: [u8; 16],
}

/// What a new scene holds.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct SceneInfo {
    /// Triangles, lines and points, counted once for each node that draws them.
    pub primitives: u64,
    /// Nodes.
    pub nodes: u32,
    /// Cameras.
    pub cameras: u32,
    /// Animations.
    pub animations: u32,
    /// The length of the first animation in seconds.
    pub duration: f32,
}

/// Frames were drawn. Followed by a [`FrameStats`] for each.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Drawn;

/// The work of one frame. Times are nanoseconds on the guest's clock, and the stages add up to `frame_ns`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct FrameStats {
    /// From the end of the frame before to the end of this one.
    pub frame_ns: u64,
    /// Posing, listing and ordering the draws.
    pub plan_ns: u64,
    /// Culling, transforming, clipping and binning.
    pub geometry_ns: u64,
    /// Drawing the tiles.
    pub tiles_ns: u64,
    /// Handing the frame to the display, and waiting for it.
    pub present_ns: u64,
    /// Triangles, lines and points that reached a tile.
    pub primitives: u64,
}

/// The last frame drawn. Followed by its pixels.
#[derive(Clone, Copy, Debug, CheckedBitPattern, NoUninit)]
#[repr(C)]
pub struct Pixels {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// How the pixels travel.
    pub encoding: Encoding,
}

/// The checksum of the last frame drawn.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Checksum {
    /// zlib's CRC-32 of its RGB bytes, top row first.
    pub crc: u32,
}

/// What the service holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Status {
    /// The bytes that nothing uses.
    pub free_memory: u64,
    /// Meshes, textures and objects.
    pub resources: u64,
    /// Frames drawn since `Hello`.
    pub frames: u64,
}

/// Traced jobs. Followed by a [`Job`] for each.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Trace {
    /// How many more there was no room for.
    pub dropped: u64,
}

/// One job of one frame.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Job {
    /// When it began, in nanoseconds on the guest's clock.
    pub start_ns: u64,
    /// When it ended.
    pub end_ns: u64,
    /// The number of its frame within the `Draw`.
    pub frame: u32,
    /// An index into [`STAGES`](Self::STAGES).
    pub stage: u32,
    /// The number of its batch or tile.
    pub index: u32,
    /// The core that ran it.
    pub core: u32,
}

impl Job {
    /// The names of the stages.
    pub const STAGES: [&str; 4] = ["plan", "geometry", "tile", "present"];
}
