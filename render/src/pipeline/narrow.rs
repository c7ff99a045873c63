//! The covered pixels of a strip of at most 4 by 16, for a single lane. Each edge's values along a row are the four
//! 16-bit fields of one number, so there is no branch for each pixel.

use super::SUBPIXEL_BITS;
use super::canvas::pixel_at;
use super::depth::DepthBuffer;
use super::interpolate::Plane;
use crate::lanes::opaque;
use crate::rect::Area;

pub(super) const STRIP_WIDTH: i32 = 4;

/// If a small triangle's width times its height in subpixels is less, its edge functions fit in a field.
pub(super) const MOST_BOX_AREA: i32 = 32_000 << SUBPIXEL_BITS;

pub(super) struct Strip {
    /// Four bits to a row.
    covered: u64,
    first_pixel: usize,
}

impl Strip {
    /// `edges` are not negative at covered pixels, and start at the top left of `area`, which is in the triangle's box.
    #[inline(always)]
    pub fn new(edges: [Plane; 3], area: Area) -> Self {
        const ONES: i64 = 0x0001_0001_0001_0001;
        const COLUMNS: i64 = 0x0003_0002_0001_0000;
        const NOT_NEGATIVE: i64 = ONES << 15;
        /// Brings every fourth bit of each field together, in the top field.
        const INTERLEAVE: u64 = 1 << 45 | 1 << 30 | 1 << 15 | 1;
        let first_row = |edge: Plane| {
            i64::from(edge.origin + (1 << 15)).wrapping_mul(ONES).wrapping_add(i64::from(edge.dx).wrapping_mul(COLUMNS))
        };
        let step = |edge: Plane| opaque(i64::from(edge.dy).wrapping_mul(ONES));
        let mut values = [first_row(edges[0]), first_row(edges[1]), first_row(edges[2])];
        let steps = [step(edges[0]), step(edges[1]), step(edges[2])];
        // Outside the area a field may overflow, but only into those further out.
        let columns = NOT_NEGATIVE as u64 >> ((16 * (STRIP_WIDTH - area.width())) & 63);
        let (mut covered, mut bits, wanted) = (0, 0, 4 * area.height() as u32);
        loop {
            let mut signs: u64 = 0;
            for _ in 0..4 {
                signs = signs >> 4 | (values[0] & values[1] & values[2]) as u64 & columns;
                values.iter_mut().zip(steps).for_each(|(value, step)| *value = opaque(value.wrapping_add(step)));
            }
            covered |= (signs.wrapping_mul(INTERLEAVE) >> 48).wrapping_shl(bits);
            bits += 16;
            if bits >= wanted {
                covered &= u64::MAX.wrapping_shr(wanted.wrapping_neg());
                return Self { covered, first_pixel: pixel_at(area.left, area.top) };
            }
        }
    }

    /// The column and the row of the next covered pixel, and its place in the tile.
    #[inline(always)]
    pub fn peek(&self) -> (i32, i32, usize) {
        let bit = self.covered.trailing_zeros() as i32;
        (bit & 3, bit >> 2, pixel_at(self.first_pixel as i32 + (bit & 3), bit >> 2))
    }

    /// Passes over that pixel, and says whether there is another.
    #[inline(always)]
    pub fn advance(&mut self) -> bool {
        self.covered &= self.covered.wrapping_sub(1);
        self.covered != 0
    }

    #[inline(always)]
    pub fn has_row(&self, row: i32) -> bool {
        self.covered >> (4 * row) & 15 != 0
    }

    /// Goes to the first pixel that holds no greater key than `nearest`, if there is one. Looking at a few pixels costs
    /// less than setting a triangle up.
    #[inline(always)]
    pub fn skip_hidden(&mut self, nearest: i64, buffer: &mut DepthBuffer) -> bool {
        while self.covered != 0 {
            if buffer.keys()[self.peek().2] <= nearest {
                return true;
            }
            self.advance();
        }
        false
    }
}
