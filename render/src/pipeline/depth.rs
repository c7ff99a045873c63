//! A tile's depths, and the rank of the primitive that wrote each. The greater depth is nearer, and of equal depths the
//! greater rank wins.
//!
//! Vector lanes keep two arrays. A single lane keeps both in one 64-bit key, so that a test is one load and no branch.

use bytemuck::{Pod, Zeroable};

use super::canvas::{PIXELS, block_at, fill};
use super::run::fixed_depth;
use crate::lanes::{Int, Lanes};

/// Farther than any depth, even with a plane's rounding, and safe to subtract from.
const CLEAR_DEPTH: i32 = -(1 << 20);

/// More than a depth plane can be out by within a tile.
pub(super) const DEPTH_SLACK: i32 = 256;

/// The gap keeps a pixel's two words from sharing a cache set.
const FIRST_RANK: usize = PIXELS + 80;

/// The earlier a primitive comes in the frame, the greater its rank.
#[inline(always)]
pub(super) fn rank_of(order: u32) -> i32 {
    i32::MAX.wrapping_sub_unsigned(order)
}

#[inline(always)]
pub(super) fn key_of(depth: i32, rank: i32) -> i64 {
    i64::from(depth) << 32 | i64::from((rank ^ i32::MIN) as u32)
}

/// No pixel of a triangle has a greater key, given the bits of its corners' depths.
#[inline(always)]
pub(super) fn nearest_key([a, b, c]: [i32; 3]) -> i64 {
    i64::from(fixed_depth(a.max(b).max(c)) + DEPTH_SLACK + 1) << 32
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct DepthBuffer([u32; FIRST_RANK + PIXELS]);

impl DepthBuffer {
    #[inline(always)]
    pub fn clear<L: Lanes>(&mut self) {
        fill(&mut self.0[..if L::COUNT == 1 { 2 * PIXELS } else { PIXELS }], CLEAR_DEPTH as u32);
    }

    /// A single lane's keys, row by row, and a few more that mean nothing.
    #[inline(always)]
    pub fn keys(&mut self) -> &mut [i64; (FIRST_RANK + PIXELS) / 2] {
        bytemuck::cast_mut(self)
    }

    /// The depths of the block at word `at`.
    #[inline(always)]
    pub fn load<L: Lanes>(&mut self, lanes: L, at: usize) -> Int<L> {
        if L::COUNT == 1 { Int::splat(lanes, (self.keys()[at] >> 32) as i32) } else { Int::load(lanes, &self.0[at..]) }
    }

    #[inline(always)]
    pub fn store<L: Lanes>(&mut self, mask: L::Mask, depth: Int<L>, rank: Int<L>, at: usize) {
        if L::COUNT > 1 {
            depth.store_where(mask, &mut self.0[at..]);
            rank.store_where(mask, &mut self.0[FIRST_RANK + at..]);
        } else if depth.lanes.mask_to_bits(mask) != 0 {
            self.keys()[at] = key_of(depth.lane(0), rank.lane(0));
        }
    }

    /// Which of the `covered` pixels of a block of vector lanes are in front.
    #[inline(always)]
    pub fn test<L: Lanes>(&mut self, writes: bool, covered: L::Mask, depth: Int<L>, rank: Int<L>, at: usize) -> u64 {
        let (lanes, stored) = (depth.lanes, self.load(depth.lanes, at));
        let (mut passed, tied) = (covered & depth.greater(stored), covered & depth.equal(stored));
        if lanes.mask_to_bits(tied) != 0 {
            core::hint::cold_path();
            passed = passed | (tied & rank.greater(Int::load(lanes, &self.0[FIRST_RANK + at..])));
        }
        if writes {
            // The next triangle often tests the same block, and this way need not wait for the comparisons.
            stored.max(depth.or_else(covered, stored.constant(CLEAR_DEPTH))).store(&mut self.0[at..]);
            rank.store_where(passed, &mut self.0[FIRST_RANK + at..]);
        }
        lanes.mask_to_bits(passed)
    }

    /// Whether every pixel of the 8 by 8 cell at `x` and `y` is nearer than `depth`.
    #[inline(always)]
    pub fn cell_hides<L: Lanes>(&mut self, lanes: L, x: i32, y: i32, depth: i32) -> bool {
        for row in (0..8).step_by(L::HEIGHT) {
            let (mut margins, first) =
                (Int::splat(lanes, 0), block_at::<L>(x & !7, y + row) & (PIXELS - 8 * L::HEIGHT));
            for block in 0..8 / L::WIDTH {
                margins = margins | (self.load(lanes, first + block * L::COUNT) - (depth + 1));
            }
            if lanes.mask_to_bits(!margins.not_negative()) != 0 {
                return false;
            }
        }
        true
    }
}
