//! What the depth test leaves for shading.

use bytemuck::{Pod, Zeroable};

use super::TILE;
use super::canvas::PIXELS;

/// Pixels of one triangle: one block of vector lanes, or up to a row of single ones.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Stamp {
    /// A bit for each pixel, from the one at the label's `x` and `y`.
    pub mask: u64,
    pub label: Label,
}

/// Where a stamp is and whose it is. It is one number because an emulator pays for every load and store.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Label(u64);

impl Label {
    /// From the place of a run's entry among those of the tile, and the triangle's place in the run.
    #[inline(always)]
    pub fn new(entry: u32, triangle: usize) -> Self {
        Self(u64::from(entry) << 32 | (triangle as u64) << 16)
    }

    /// So many pixels to the right and down.
    #[inline(always)]
    pub fn moved(self, x: i32, y: i32) -> Self {
        Self(self.0.wrapping_add_signed(i64::from(x) + (i64::from(y) << 8)))
    }

    #[inline(always)]
    pub fn x(self) -> u8 {
        self.0 as u8
    }

    #[inline(always)]
    pub fn y(self) -> u8 {
        (self.0 >> 8) as u8
    }

    #[inline(always)]
    pub fn triangle(self) -> usize {
        usize::from((self.0 >> 16) as u8)
    }

    #[inline(always)]
    pub fn entry(self) -> usize {
        (self.0 >> 32) as usize
    }
}

/// The most stamps that one triangle can make with blocks of this size, and the words in a tile's bitmap.
pub(super) const fn most_stamps([width, height]: [usize; 2]) -> usize {
    if width * height == 1 { TILE } else { PIXELS / (width * height) }
}
