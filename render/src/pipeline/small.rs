//! Small triangles, set up side by side in lanes with 32-bit numbers.
//!
//! Loops over a few blocks each would end in a mispredicted branch, which costs more than the blocks do. So the blocks
//! of all an entry's triangles are listed without branching, and then tested in one loop.

use super::SUBPIXEL_BITS;
use super::depth::{DepthBuffer, rank_of};
use super::interpolate::Plane;
use super::raster_blocks::Planes;
use super::run::{Run, stride};
use super::stamp::{Label, Stamp};
use super::survivors::{coordinate_range, pixel_range};
use crate::lanes::{Int, Lanes, MAX_LANES};
use crate::mesh::CLUSTER_SIZE;
use crate::rect::Area;

/// A small triangle's width and height in subpixels are less.
pub(super) const SMALL_SIZE: i32 = 16 << SUBPIXEL_BITS;
/// Values that differ by less across one have exact planes: all the products fit in 51 bits.
pub(super) const SMALL_RISE: i32 = 1 << 24;

/// A triangle in each lane, within one tile.
pub(super) struct Group<L: Lanes> {
    /// Their corners, clockwise.
    pub corners: [Int<L>; 3],
    /// The bits of the corners' depths.
    pub depths: [Int<L>; 3],
    /// Left, top, right and bottom, within the tile.
    pub extent: [Int<L>; 4],
    /// Width times height, in subpixels.
    pub box_area: Int<L>,
    /// The function of the edge opposite each corner: its value at the extent's top left, and steps for one subpixel.
    functions: [[Int<L>; 3]; 3],
    /// Negative in lanes whose triangle is not small. Nothing else means anything there.
    pub unfit: Int<L>,
}

impl<L: Lanes> Group<L> {
    /// The run's triangles from `first` on. `origin` is the tile's first sample.
    #[inline(always)]
    pub fn new(lanes: L, run: &Run<'_>, first: usize, origin: [i32; 2]) -> Self {
        let word = Int::load(lanes, &run.primitives.words[first % CLUSTER_SIZE..]);
        let (is_clockwise, second, third) =
            (lanes.mask_of_bits(run.clockwise >> first), (word >> 8) & 255, (word >> 16) & 255);
        let corners = [word & 255, second.or_else(is_clockwise, third), third.or_else(is_clockwise, second)];
        let [xs, ys, depths] = run.vertices.arrays();
        let (xs, ys, depths) = (Int::look_up(xs, corners), Int::look_up(ys, corners), Int::look_up(depths, corners));
        let (across, down) = (coordinate_range(xs), coordinate_range(ys));
        let unfit = (across[0] + (SMALL_SIZE - 1) - across[1]) | (down[0] + (SMALL_SIZE - 1) - down[1]);
        let [left, right] = pixel_range([across[0] - origin[0], across[1] - origin[0]], 0);
        let [top, bottom] = pixel_range([down[0] - origin[1], down[1] - origin[1]], 0);
        let (zero, last) = (word.constant(0), word.constant(super::TILE as i32 - 1));
        let extent = [left.max(zero), top.max(zero), right.min(last), bottom.min(last)];
        let at = [(extent[0] << SUBPIXEL_BITS) + origin[0], (extent[1] << SUBPIXEL_BITS) + origin[1]];
        let functions =
            [edge_function(xs, ys, 1, 2, at), edge_function(xs, ys, 2, 0, at), edge_function(xs, ys, 0, 1, at)];
        let box_area = (across[1] - across[0]) * (down[1] - down[0]);
        Self { corners, depths, extent, box_area, functions, unfit }
    }

    /// The plane through a value at each corner, with its origin at the tile's. Lanes where it rises too far become unfit.
    #[inline(always)]
    pub fn plane(&mut self, [first, second, third]: [Int<L>; 3]) -> [Int<L>; 3] {
        let ([other, one, two], rises) = (self.functions, [second - first, third - first]);
        let area = other[0] + one[0] + two[0];
        let origin = first + Int::weighted_quotient(rises, [one[0], two[0]], area);
        let dx = Int::weighted_quotient(rises, [one[1] << SUBPIXEL_BITS, two[1] << SUBPIXEL_BITS], area);
        let dy = Int::weighted_quotient(rises, [one[2] << SUBPIXEL_BITS, two[2] << SUBPIXEL_BITS], area);
        let limit = first.constant(SMALL_RISE - 1);
        self.unfit = self.unfit | (limit + rises[0]) | (limit - rises[0]) | (limit + rises[1]) | (limit - rises[1]);
        self.at_tile_origin([origin, dx, dy])
    }

    #[inline(always)]
    pub fn depth_plane(&mut self) -> [Int<L>; 3] {
        let [a, b, c] = self.depths;
        self.plane([a.fixed_depth(), b.fixed_depth(), c.fixed_depth()])
    }

    /// A plane for one edge that is not negative at covered pixels, with its origin at the extent's top left.
    #[inline(always)]
    pub fn coverage(&self, edge: usize) -> [Int<L>; 3] {
        let [origin, dx, dy] = self.functions[edge];
        // The top-left rule: a sample exactly on any other edge is outside.
        [(origin + (((dx << 16) + dy - 1) >> 31)) >> SUBPIXEL_BITS, dx, dy]
    }

    #[inline(always)]
    fn at_tile_origin(&self, [origin, dx, dy]: [Int<L>; 3]) -> [Int<L>; 3] {
        [origin - dx * self.extent[0] - dy * self.extent[1], dx, dy]
    }

    /// One of the run's attributes at each corner.
    #[inline(always)]
    pub fn attribute(&self, run: &Run<'_>, first: usize, index: usize) -> [Int<L>; 3] {
        let (lanes, stride, [front, back]) = (self.unfit.lanes, stride(run.vertices.count), run.vertices.attributes);
        let at = index * stride..(index + 1) * stride;
        let values = Int::look_up(&(if front.is_empty() { back } else { front })[at.clone()], self.corners);
        if front.is_empty() || back.is_empty() {
            return values;
        }
        let (others, is_back) = (Int::look_up(&back[at], self.corners), lanes.mask_of_bits(run.backs() >> first));
        [
            others[0].or_else(is_back, values[0]),
            others[1].or_else(is_back, values[1]),
            others[2].or_else(is_back, values[2]),
        ]
    }
}

#[inline(always)]
fn edge_function<L: Lanes>(
    xs: [Int<L>; 3],
    ys: [Int<L>; 3],
    from: usize,
    to: usize,
    [x, y]: [Int<L>; 2],
) -> [Int<L>; 3] {
    let (dx, dy) = (ys[from] - ys[to], xs[to] - xs[from]);
    [dx * (x - xs[from]) + dy * (y - ys[from]), dx, dy]
}

/// The most blocks across and down that a small triangle can touch, with blocks of at least 4 by 1.
const MOST_ACROSS: usize = 5;
const MOST_DOWN: usize = 16;

/// The most blocks that one small triangle can touch.
const fn most_blocks<L: Lanes>() -> usize {
    MOST_ACROSS * (MOST_DOWN + 2 * L::HEIGHT - 2) / L::HEIGHT
}

/// For each count of blocks across, what to add to the first block's code for each of the others: two to a word.
const fn block_steps<L: Lanes>() -> [[u32; MOST_ACROSS * MOST_DOWN / 2]; 8] {
    let (mut steps, mut index) = ([[0; _]; 8], 0);
    while index < MOST_ACROSS * MOST_ACROSS * MOST_DOWN {
        let (across, block) = (index % MOST_ACROSS + 1, index / MOST_ACROSS);
        steps[across][block / 2] |= ((block / across * L::HEIGHT * 16 + block % across) as u32) << (block % 2 * 16);
        index += 1;
    }
    steps
}

/// Working space for the depth test of one entry's small triangles, on vector lanes.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct SmallTriangles {
    /// Each triangle's three edges and depth, as the three numbers of a plane.
    planes: [[[u32; CLUSTER_SIZE]; 3]; 4],
    ranks: [u32; CLUSTER_SIZE],
    /// The code of its first block, then its count of blocks and of blocks across, a byte each.
    shapes: [u32; CLUSTER_SIZE],
    /// A block's code is six bits of triangle, six of y, and four of x over 4.
    blocks: [u16; CLUSTER_SIZE * MOST_ACROSS * MOST_DOWN],
}

impl SmallTriangles {
    /// The most stamps that [`draw`](Self::draw) can write.
    pub const fn most_stamps<L: Lanes>() -> usize {
        CLUSTER_SIZE * most_blocks::<L>()
    }

    /// Sets up those of the triangles in `mask` that are small and that the scissor does not cut, and returns them.
    #[inline(always)]
    pub fn set_up<L: Lanes>(&mut self, lanes: L, run: &Run<'_>, mask: u64, origin: [i32; 2], scissor: Area) -> u64 {
        let mut taken = 0;
        for first in (0..CLUSTER_SIZE).step_by(L::COUNT).filter(|first| mask >> first << (64 - L::COUNT) != 0) {
            let mut group = Group::new(lanes, run, first, origin);
            let depth = group.depth_plane();
            let [left, top, right, bottom] = group.extent;
            let is_cut = (left - scissor.left)
                | (top - scissor.top)
                | (left.constant(scissor.right) - right)
                | (left.constant(scissor.bottom) - bottom);
            taken |=
                lanes.mask_to_bits((group.unfit | is_cut | (right - left) | (bottom - top)).not_negative()) << first;

            for edge in 0..3 {
                store_plane(group.at_tile_origin(group.coverage(edge)), &mut self.planes[edge], first);
            }
            store_plane(depth, &mut self.planes[3], first);
            let numbers = Int::load(lanes, &run.primitives.numbers[first..]);
            (left.constant(rank_of(run.primitives.first_number)) - numbers).store(&mut self.ranks[first..]);

            let (column, row, height_bits) = (left >> 2, top & -(L::HEIGHT as i32), L::HEIGHT.trailing_zeros());
            let (across, down) = ((right >> 2) - column + 1, ((bottom - row) >> height_bits) + 1);
            let code = ((Int::lane_numbers(lanes) + first as i32) << 10) | (row << 4) | column;
            (code | ((across * down) << 16) | (across << 24)).store(&mut self.shapes[first..]);
        }
        taken & mask
    }

    /// Tests the triangles that were set up, and returns how many stamps it wrote.
    #[inline(always)]
    pub fn draw<L: Lanes>(
        &mut self,
        lanes: L,
        mut mask: u64,
        entry: u32,
        buffer: &mut DepthBuffer,
        stamps: &mut [Stamp],
    ) -> usize {
        let (steps, mut listed) = (const { &block_steps::<L>() }, 0);
        while mask != 0 {
            let shape = self.shapes[mask.trailing_zeros() as usize % CLUSTER_SIZE];
            // Always the most, so that it is a few vector stores. The next triangle overwrites what is too much.
            let (first, steps) =
                (Int::splat(lanes, (shape << 16 | shape & 0xffff) as i32), &steps[(shape >> 24) as usize % 8]);
            for at in (0..most_blocks::<L>()).step_by(2 * L::COUNT) {
                let mut codes = [0; MAX_LANES];
                (first + Int::load(lanes, &steps[at / 2..])).store(&mut codes);
                self.blocks[listed + at..][..2 * L::COUNT].copy_from_slice(bytemuck::cast_slice(&codes[..L::COUNT]));
            }
            (listed, mask) = (listed + usize::from((shape >> 16) as u8), mask & (mask - 1));
        }
        let mut count = 0;
        for &block in &self.blocks[..listed] {
            let (place, x, y) = (usize::from(block >> 10), i32::from(block << 2 & 63), i32::from(block >> 4 & 63));
            let plane = |index: usize| Plane::at_place(&self.planes[index], place);
            let planes = Planes {
                edges: [plane(0), plane(1), plane(2)],
                depth: plane(3),
                origin: [0; 2],
                rank: self.ranks[place] as i32,
            };
            let mask = planes.draw_block(lanes, x, y, buffer);
            stamps[count] = Stamp { mask, label: Label::new(entry, place).moved(x, y) };
            count += usize::from(mask != 0);
        }
        count
    }
}

#[inline(always)]
pub(super) fn store_plane<L: Lanes, const N: usize>(
    [origin, dx, dy]: [Int<L>; 3],
    out: &mut [[u32; N]; 3],
    first: usize,
) {
    origin.store(&mut out[0][first..]);
    dx.store(&mut out[1][first..]);
    dy.store(&mut out[2][first..]);
}

impl Plane {
    /// That of the first lane.
    #[inline(always)]
    pub fn of_lane<L: Lanes>([origin, dx, dy]: [Int<L>; 3]) -> Self {
        Self { origin: origin.lane(0), dx: dx.lane(0), dy: dy.lane(0) }
    }

    /// One of the planes that [`store_plane`] wrote.
    #[inline(always)]
    pub fn at_place<const N: usize>([origins, dxs, dys]: &[[u32; N]; 3], place: usize) -> Self {
        Self { origin: origins[place % N] as i32, dx: dxs[place % N] as i32, dy: dys[place % N] as i32 }
    }
}
