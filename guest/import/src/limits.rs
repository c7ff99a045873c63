//! The most that a model may hold. Past one of these, [`load`](crate::load) refuses before it allocates.

use crate::error::{Result, ensure};

/// A ceiling on one kind of thing.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// The largest count that is accepted.
    pub most: u64,
    what: &'static str,
}

impl Limit {
    pub(crate) fn check(self, count: impl TryInto<u64>) -> Result<()> {
        let (count, Self { most, what }) = (count.try_into().unwrap_or(u64::MAX), self);
        ensure!(count <= most, "{count} {what} are more than the limit of {most}");
        Ok(())
    }
}

/// Bytes in any one file.
pub const FILE_BYTES: Limit = Limit { most: 8 << 30, what: "bytes" };
/// Triangles, lines and points, counting a mesh once however often it is placed.
pub const TRIANGLES: Limit = Limit { most: 32_000_000, what: "triangles, lines and points" };
/// Triangles, lines and points, counting every placement.
pub const PLACED_TRIANGLES: Limit = Limit { most: 1_000_000_000, what: "placed triangles" };
/// Vertices, counting each morph target's as well.
pub const VERTICES: Limit = Limit { most: 3 * TRIANGLES.most, what: "vertices" };
/// Nodes, counting every instance.
pub const NODES: Limit = Limit { most: 1_000_000, what: "nodes" };
/// Numbers in the keys of all animations.
pub const KEY_VALUES: Limit = Limit { most: 256_000_000, what: "animation values" };
/// Width or height of a texture.
pub const TEXTURE_SIDE: Limit = Limit { most: 16384, what: "pixels on a side" };
/// Pixels in all the textures that are used.
pub const TEXELS: Limit = Limit { most: 1 << 29, what: "texture pixels" };
/// Corners of one polygon.
pub const POLYGON_CORNERS: Limit = Limit { most: 65536, what: "corners in one polygon" };
