//! Finding the pixels of a tile where a triangle is in front.

use bytemuck::{Pod, Zeroable};

use super::TILE;
use super::canvas::{Canvas, PIXELS, WHOLE_TILE, block_at};
use super::edges::Edges;
use super::interpolate::{Plane, range};
use super::run::{Class, Run, corners, fixed_depth};
use super::spans::Spans;
use crate::lanes::{Int, Kernel, Lanes};
use crate::rect::Area;

/// Pixels of one triangle: one block of vector lanes, or up to a row of single ones.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Stamp {
    /// A bit for each pixel, from the one at `x` and `y`.
    pub mask: u64,
    pub x: u8,
    pub y: u8,
    /// The triangle's place in its run, and the place of the run's entry among those of the tile.
    pub triangle: u16,
    pub entry: u32,
}

/// The most stamps that one triangle can make with blocks of this size, and the words in a tile's bitmap.
pub(super) const fn most_stamps([width, height]: [usize; 2]) -> usize {
    if width * height == 1 { TILE } else { PIXELS / (width * height) }
}

/// All that the depth test needs of a triangle.
#[derive(Clone, Copy)]
pub(super) struct Planes {
    /// Not negative at covered pixels.
    pub edges: [Plane; 3],
    pub depth: Plane,
    pub origin: [i32; 2],
    /// With its top bit flipped, so that it compares as a signed number.
    pub order: i32,
}

impl Planes {
    #[inline(always)]
    fn offset<L: Lanes>(&self, lanes: L, x: i32, y: i32) -> [Int<L>; 2] {
        let [columns, rows] = Int::block_offsets(lanes);
        [columns + (x - self.origin[0]), rows + (y - self.origin[1])]
    }

    /// Negative in lanes that are not covered.
    #[inline(always)]
    fn outside<L: Lanes>(&self, offset: [Int<L>; 2]) -> Int<L> {
        self.edges[0].at(offset) | self.edges[1].at(offset) | self.edges[2].at(offset)
    }

    /// Records the depth of the block's pixels that are covered and in front, and returns them.
    #[inline(always)]
    pub fn draw_block<L: Lanes>(&self, lanes: L, x: i32, y: i32, canvas: &mut Canvas) -> u64 {
        let (offset, order) = (self.offset(lanes, x, y), Int::splat(lanes, self.order));
        depth_test::<L, true>(
            self.outside(offset).not_negative(),
            self.depth.at(offset),
            order,
            canvas,
            block_at::<L>(x, y),
        )
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum DepthTest {
    /// Every covered pixel passes.
    Off,
    Read,
    /// Pixels that pass record their depth and order.
    Write,
}

/// Some of a run's triangles to test one by one.
pub(super) struct Rasterize<'a> {
    pub run: &'a Run<'a>,
    /// A bit for each triangle. Those that are left when it stops stay set.
    pub mask: &'a mut u64,
    pub entry: u32,
    pub origin: [i32; 2],
    pub scissor: Area,
    pub canvas: &'a mut Canvas,
    /// It stops when there might be no room for the next triangle's.
    pub stamps: &'a mut [Stamp],
}

impl Kernel for Rasterize<'_> {
    /// How many stamps were written.
    type Output = usize;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> usize {
        let Self { run, entry, origin, canvas, stamps, .. } = self;
        let (arrays, scissor, state) =
            (run.vertices.arrays(), Some(self.scissor).filter(|&area| area != WHOLE_TILE), &run.draw.state);
        let test = match run.class {
            Class::Deferred => DepthTest::Write,
            _ if state.depth_test => DepthTest::Read,
            _ => DepthTest::Off,
        };
        // What writes depth as it is shaded has to be finished before the next triangle is tested.
        let is_one_by_one = test != DepthTest::Write && state.writes_depth();
        let last_start =
            if is_one_by_one { 0 } else { stamps.len().saturating_sub(most_stamps([L::WIDTH, L::HEIGHT])) };
        let (mut mask, mut count) = (*self.mask, 0);
        while mask != 0 && count <= last_start {
            let place = mask.trailing_zeros() as usize;
            let (triangle, label) = (run.triangle(place), Stamp { mask: 0, x: 0, y: 0, triangle: place as u16, entry });
            let [xs, ys, depths] = corners(arrays, triangle, origin);
            let edges = Edges::new(xs, ys);
            // For a single lane, looking at a few pixels costs less than setting a triangle up.
            let is_hidden = L::COUNT == 1
                && test != DepthTest::Off
                && edges.is_small
                && canvas.hides_from_one_lane(edges.extent, fixed_depth(range(depths).1 as i32));
            if !is_hidden && let Some(outline) = Outline::new(&edges, depths, triangle.order, scissor) {
                count += outline.draw(lanes, test, label, canvas, &mut stamps[count..]);
            }
            mask &= mask - 1;
        }
        *self.mask = mask;
        count
    }
}

/// A triangle set up for one tile.
struct Outline {
    planes: Planes,
    /// The triangle's box within the tile and the scissor.
    area: Area,
    /// Whether the scissor took anything off it.
    is_cut: bool,
}

impl Outline {
    /// `None` if the triangle misses the scissor, if there is one.
    #[inline(always)]
    pub fn new(edges: &Edges, depths: [i32; 3], order: u32, scissor: Option<Area>) -> Option<Self> {
        let extent = edges.extent;
        let area = scissor.map_or(edges.covered_rows(), |scissor| edges.covered_rows().intersect(scissor));
        if area.is_empty() {
            return None;
        }
        let (depth, edges) = (edges.depth_plane(depths), edges.coverage());
        Some(Self {
            planes: Planes { edges, depth, origin: [extent.left, extent.top], order: order as i32 ^ i32::MIN },
            area,
            is_cut: scissor.is_some() && area != extent,
        })
    }

    /// Writes a stamp for the pixels that pass the depth test, and returns how many stamps that took.
    #[inline(always)]
    pub fn draw<L: Lanes>(
        &self,
        lanes: L,
        test: DepthTest,
        label: Stamp,
        canvas: &mut Canvas,
        stamps: &mut [Stamp],
    ) -> usize {
        // Working out each row's span pays only where it saves several blocks.
        let is_wide = self.area.width() > if L::COUNT == 1 { 5 } else { 12 };
        match test {
            DepthTest::Write if is_wide => self.walk::<L, true, true>(lanes, label, true, canvas, stamps),
            DepthTest::Write => self.walk::<L, true, false>(lanes, label, true, canvas, stamps),
            DepthTest::Read if is_wide => self.walk::<L, false, true>(lanes, label, true, canvas, stamps),
            DepthTest::Read => self.walk::<L, false, false>(lanes, label, true, canvas, stamps),
            DepthTest::Off => self.walk::<L, false, true>(lanes, label, false, canvas, stamps),
        }
    }

    #[inline(always)]
    fn walk<L: Lanes, const WRITES: bool, const SPANS: bool>(
        &self,
        lanes: L,
        label: Stamp,
        tests: bool,
        canvas: &mut Canvas,
        stamps: &mut [Stamp],
    ) -> usize {
        let stamps = &mut stamps[..most_stamps([L::WIDTH, L::HEIGHT])];
        let (area, planes, [columns, rows]) = (self.area, self.planes, Int::block_offsets(lanes));
        let (width, height, order) = (L::WIDTH as i32, L::HEIGHT as i32, Int::splat(lanes, planes.order));
        let step = |plane: Plane| plane.dx.wrapping_mul(width);
        let steps = [step(planes.edges[0]), step(planes.edges[1]), step(planes.edges[2]), step(planes.depth)];
        let mut count = 0;
        let mut y = area.top & -height;
        let (origin, columns_inside) = (planes.origin, [area.left - planes.origin[0], area.right - planes.origin[0]]);
        let mut spans = SPANS.then(|| Spans::new(&planes.edges, columns_inside, y - origin[1], height));
        while y <= area.bottom {
            let [left, right] = spans.as_mut().map_or(columns_inside.map(i64::from), Spans::next_row);
            if left <= right {
                let (left, right) = (left as i32 + origin[0], right as i32 + origin[0]);
                let (mut x, mut row_mask) = (left & -width, 0);
                let offset = planes.offset(lanes, x, y);
                let mut values = [
                    planes.edges[0].at(offset),
                    planes.edges[1].at(offset),
                    planes.edges[2].at(offset),
                    planes.depth.at(offset),
                ];
                loop {
                    let mut outside =
                        if L::COUNT > 1 || !SPANS { values[0] | values[1] | values[2] } else { rows.constant(0) };
                    if L::COUNT > 1 && self.is_cut {
                        outside = outside | (rows + (y - area.top)) | (rows.constant(area.bottom - y) - rows);
                        outside = outside | (columns + (x - area.left)) | (columns.constant(area.right - x) - columns);
                    }
                    let (covered, at) = (outside.not_negative(), block_at::<L>(x, y));
                    let mask = match tests || WRITES {
                        true => depth_test::<L, WRITES>(covered, values[3], order, canvas, at),
                        false => lanes.mask_to_bits(covered),
                    };
                    values = [values[0] + steps[0], values[1] + steps[1], values[2] + steps[2], values[3] + steps[3]];
                    if L::COUNT > 1 {
                        stamps[count % stamps.len()] = Stamp { mask, x: x as u8, y: y as u8, ..label };
                        count += usize::from(mask != 0);
                    } else {
                        row_mask |= mask << (x - left);
                    }
                    x += width;
                    if x > right {
                        break;
                    }
                }
                if L::COUNT == 1 {
                    stamps[count % stamps.len()] = Stamp { mask: row_mask, x: left as u8, y: y as u8, ..label };
                    count += usize::from(row_mask != 0);
                }
            }
            y += height;
        }
        count
    }
}

#[inline(always)]
fn depth_test<L: Lanes, const WRITES: bool>(
    covered: L::Mask,
    depth: Int<L>,
    order: Int<L>,
    canvas: &mut Canvas,
    at: usize,
) -> u64 {
    let lanes = depth.lanes;
    if L::COUNT == 1 && lanes.mask_to_bits(covered) == 0 {
        return 0;
    }
    let stored = Int::load(lanes, &canvas.depth[at..]);
    let mut passed = covered & depth.greater(stored);
    if L::COUNT > 1 || !WRITES || lanes.mask_to_bits(passed) == 0 {
        let tied = covered & depth.equal(stored);
        if lanes.mask_to_bits(tied) != 0 {
            core::hint::cold_path();
            passed = passed | (tied & Int::load(lanes, &canvas.order[at..]).greater(order));
        }
    }
    let mask = lanes.mask_to_bits(passed);
    if WRITES && (L::COUNT > 1 || mask != 0) {
        depth.store_where(passed, &mut canvas.depth[at..]);
        order.store_where(passed, &mut canvas.order[at..]);
    }
    mask
}
