//! Part of one triangle on its way through texturing and the fragment stage.

use bytemuck::{Pod, Zeroable};

use super::TILE;
use super::interpolate::{Attribute, Plane, Spot, Walk};
use super::stamp::Stamp;
use crate::lanes::{Int, Lanes};
use crate::shader::MAX_VARYINGS;

pub(super) const BATCH_PIXELS: usize = 1024;
pub(super) const BATCH_PATCHES: usize = 48;

/// A texel for each pixel of a batch, with room for a whole row to start anywhere.
pub(super) type Texels = [u32; BATCH_PIXELS + TILE];

/// One worker's space for the triangle that it is shading.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Batch {
    pub texels: Texels,
    pub patches: [Patch; BATCH_PATCHES],
    pub varyings: [Attribute; MAX_VARYINGS],
}

/// Pixels of a stamp that share a level of detail.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Patch {
    /// A bit for each pixel, from the one at `x` and `y`.
    pub mask: u64,
    pub x: u8,
    pub y: u8,
    /// Where its texels start.
    pub slot: u16,
    pub lod: i32,
}

impl From<&Stamp> for Patch {
    #[inline(always)]
    fn from(stamp: &Stamp) -> Self {
        Self { mask: stamp.mask, x: stamp.label.x(), y: stamp.label.y(), slot: 0, lod: 0 }
    }
}

/// Runs `$body` for each group of lanes in a patch, with its distance in pixels from the patch's start and its mask.
/// It is a macro because a closure might be compiled without the back end's instructions.
macro_rules! for_each_group {
    ($lanes:ident: $kind:ty, $mask:expr, |$step:ident, $covered:pat_param| $body:block) => {
        let (mut mask, mut $step): (u64, usize) = ($mask, 0);
        'groups: while mask != 0 {
            // One branch a pixel, for each ends an emulator's translated block.
            while <$kind>::COUNT > 1 || mask & 1 != 0 {
                let $covered = $lanes.mask_of_bits(if <$kind>::COUNT > 1 { mask } else { 1 });
                $body;
                if <$kind>::COUNT > 1 {
                    break 'groups;
                }
                (mask, $step) = (mask >> 1, $step + 1);
            }
            (mask, $step) = (mask >> 1, $step + 1);
        }
    };
}
pub(super) use for_each_group;

/// Where a triangle's planes start within the tile, and its 1/w.
#[derive(Clone, Copy, Default)]
pub(super) struct Footing {
    pub origin: [i32; 2],
    pub weight: Plane,
    /// A pixel's reciprocal is two to this power over its weight.
    pub power: u32,
}

impl Footing {
    /// Each lane's distance from the origin, for the group at `x` and `y`.
    #[inline(always)]
    pub fn offset<L: Lanes>(&self, lanes: L, x: i32, y: i32) -> [Int<L>; 2] {
        let [columns, rows] = Int::block_offsets(lanes);
        [columns + (x - self.origin[0]), rows + (y - self.origin[1])]
    }

    #[inline(always)]
    pub fn spot<L: Lanes>(&self, walk: Walk<L>, is_perspective: bool) -> Spot<L> {
        if !is_perspective {
            return Spot::Affine(walk);
        }
        let weight = self.weight.along(walk);
        Spot::Perspective(walk, weight.with(weight.lanes.reciprocal(weight.raw, self.power)))
    }
}
