//! The most that a request may ask for.

/// The width or height of a picture, in pixels.
pub const PICTURE_SIDE: u32 = 8192;
/// The width or height of a texture, in texels.
pub const TEXTURE_SIDE: u32 = 16_384;
/// The body of one message, in bytes: the largest pack that its 32-bit word offsets allow.
pub const MESSAGE_BYTES: u64 = 16 << 30;
/// Meshes, textures and objects together. Their ids lie below this number.
pub const RESOURCES: u32 = 4096;
/// Frames in one [`Draw`](crate::request::Draw).
pub const FRAMES: u32 = 100_000;
/// Jobs that one [`Draw`](crate::request::Draw) can trace.
pub const TRACED_JOBS: u32 = 1 << 22;
