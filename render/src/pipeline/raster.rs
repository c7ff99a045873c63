//! Finding the pixels of a tile where a triangle is in front.

use bytemuck::{Pod, Zeroable};

use super::canvas::{Canvas, PIXELS, WHOLE_TILE, block_at};
use super::interpolate::{Basis, Plane};
use super::run::{Triangle, fixed_depth};
use super::survivors::{doubled_area, pixel_box};
use super::{SUBPIXEL_BITS, TILE};
use crate::lanes::{Int, Lanes};
use crate::rect::Area;

/// Pixels of one triangle: one block of vector lanes, or up to a row of single ones.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Stamp {
    /// A bit for each pixel, from the one at `x` and `y`.
    pub mask: u64,
    pub x: i32,
    pub y: i32,
}

impl Stamp {
    /// Which word of a tile's bitmap the stamp is in, and how far up.
    #[inline(always)]
    pub fn place<L: Lanes>(&self) -> (usize, u32) {
        if L::COUNT == 1 {
            (self.y as usize % TILE, self.x as u32)
        } else {
            (block_at::<L>(self.x, self.y) / L::COUNT, 0)
        }
    }
}

/// The most stamps that one triangle can make with blocks of this size, and the words in a tile's bitmap.
pub(super) const fn most_stamps([width, height]: [usize; 2]) -> usize {
    if width * height == 1 { TILE } else { PIXELS / (width * height) }
}

/// A triangle's part in a tile, on its way to being shaded.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Piece {
    pub basis: Basis,
    pub triangle: Triangle,
    /// The triangle's box within the tile. Its planes have their origin at the top left.
    pub extent: [u8; 4],
    /// Its place among the tile's sorted entries.
    pub entry: u32,
    /// Its part of the list of stamps.
    pub stamps: [u32; 2],
}

impl From<[u8; 4]> for Area {
    #[inline(always)]
    fn from([left, top, right, bottom]: [u8; 4]) -> Self {
        Self { left: left.into(), top: top.into(), right: right.into(), bottom: bottom.into() }
    }
}

impl Area {
    /// For an area within a tile.
    #[inline(always)]
    pub(super) fn to_bytes(self) -> [u8; 4] {
        [self.left as u8, self.top as u8, self.right as u8, self.bottom as u8]
    }
}

/// The corners' x, y and depth, with x and y measured from `origin`.
#[inline(always)]
pub(super) fn relative([xs, ys, depths]: [[i32; 3]; 3], [x, y]: [i32; 2]) -> [[i32; 3]; 3] {
    [[xs[0] - x, xs[1] - x, xs[2] - x], [ys[0] - y, ys[1] - y, ys[2] - y], depths]
}

#[inline(always)]
pub(super) fn depth_plane(basis: &Basis, [a, b, c]: [i32; 3]) -> Plane {
    basis.plane([fixed_depth(a).into(), fixed_depth(b).into(), fixed_depth(c).into()])
}

/// A triangle set up for one tile.
pub(super) struct Outline {
    /// Not negative at covered pixels.
    edges: [Plane; 3],
    depth: Plane,
    pub basis: Basis,
    pub extent: Area,
    /// The extent within the scissor.
    area: Area,
}

impl Outline {
    /// The corners are in subpixels from the tile's first sample. `None` if the triangle misses the scissor.
    #[inline(always)]
    pub fn new([xs, ys, depths]: [[i32; 3]; 3], scissor: Area) -> Option<Self> {
        let extent = pixel_box(xs, ys, 0).intersect(WHOLE_TILE);
        let area = extent.intersect(scissor);
        if area.is_empty() {
            return None;
        }
        let (x, y) = (extent.left << SUBPIXEL_BITS, extent.top << SUBPIXEL_BITS);
        let function = |from: usize, to: usize| {
            let (dx, dy) = (i64::from(ys[from] - ys[to]), i64::from(xs[to] - xs[from]));
            [dx * i64::from(x - xs[from]) + dy * i64::from(y - ys[from]), dx, dy]
        };
        let functions = [function(1, 2), function(2, 0), function(0, 1)];
        let is_vast = super::interpolate::magnitudes([functions[0][0], functions[1][0], functions[2][0]]) >> 38 != 0;
        let edge = |[origin, dx, dy]: [i64; 3]| {
            // The top-left rule: a sample exactly on any other edge is outside.
            let origin = (origin + (((dx << 24) + dy - 1) >> 63)) >> SUBPIXEL_BITS;
            // Steps within a tile add up to less than 2^30, so beyond that only the sign matters.
            Plane {
                origin: if is_vast { origin.clamp(-1 << 30, 1 << 30) } else { origin } as i32,
                dx: dx as i32,
                dy: dy as i32,
            }
        };
        let basis = Basis::new(doubled_area(xs, ys), [functions[1], functions[2]]);
        let edges = [edge(functions[0]), edge(functions[1]), edge(functions[2])];
        Some(Self { edges, depth: depth_plane(&basis, depths), basis, extent, area })
    }

    /// The first and last columns that are inside every edge in some row of a block row; exact for single rows.
    #[inline(always)]
    fn span<L: Lanes>(&self, y: i32) -> Option<(i32, i32)> {
        let (mut left, mut right) = (self.area.left - self.extent.left, self.area.right - self.extent.left);
        for edge in &self.edges {
            let best = edge.origin + edge.dy * (y - self.extent.top) + (edge.dy * (L::HEIGHT as i32 - 1)).max(0);
            let (at_left, at_right) = (best + edge.dx * left, best + edge.dx * right);
            if (at_left | at_right) >= 0 {
                continue;
            }
            if (at_left & at_right) < 0 {
                return None;
            }
            let steps =
                |shortfall: i32| (!shortfall as u32).checked_div(edge.dx.unsigned_abs()).unwrap_or(0) as i32 + 1;
            if at_left < 0 {
                left += steps(at_left);
            } else {
                right -= steps(at_right);
            }
        }
        Some((left + self.extent.left, right + self.extent.left))
    }

    /// Writes a stamp for the pixels that pass the depth test, and returns how many stamps that took.
    /// With `WRITES` it records their depth and order. Without `tests` every covered pixel passes.
    #[inline(always)]
    pub fn draw<L: Lanes, const WRITES: bool>(
        &self,
        lanes: L,
        order: u32,
        tests: bool,
        canvas: &mut Canvas,
        stamps: &mut [Stamp],
    ) -> usize {
        // Working out each row's span pays only where it saves several blocks.
        if self.area.width() > if L::COUNT == 1 { 4 } else { 12 } {
            self.walk::<L, WRITES, true>(lanes, order, tests, canvas, stamps)
        } else {
            self.walk::<L, WRITES, false>(lanes, order, tests, canvas, stamps)
        }
    }

    #[inline(always)]
    fn walk<L: Lanes, const WRITES: bool, const SPANS: bool>(
        &self,
        lanes: L,
        order: u32,
        tests: bool,
        canvas: &mut Canvas,
        stamps: &mut [Stamp],
    ) -> usize {
        let stamps = &mut stamps[..most_stamps([L::WIDTH, L::HEIGHT])];
        let (area, extent, [columns, rows]) = (self.area, self.extent, Int::block_offsets(lanes));
        let (width, height, order) = (L::WIDTH as i32, L::HEIGHT as i32, Int::splat(lanes, order as i32 ^ i32::MIN));
        let mut count = 0;
        let mut y = area.top & -height;
        while y <= area.bottom {
            if let Some((left, right)) = if SPANS { self.span::<L>(y) } else { Some((area.left, area.right)) } {
                let rows_outside = (rows + (y - area.top)) | (rows.constant(area.bottom - y) - rows);
                let (mut x, mut row_mask) = (left & -width, 0);
                loop {
                    let offset = [columns + (x - extent.left), rows + (y - extent.top)];
                    let mut outside = offset[0].constant(0);
                    if L::COUNT > 1 {
                        outside =
                            rows_outside | (columns + (x - area.left)) | (columns.constant(area.right - x) - columns);
                    }
                    if L::COUNT > 1 || !SPANS {
                        outside =
                            outside | self.edges[0].at(offset) | self.edges[1].at(offset) | self.edges[2].at(offset);
                    }
                    let (covered, at) = (outside.not_negative(), block_at::<L>(x, y));
                    let mask = match tests || WRITES {
                        true => depth_test::<L, WRITES>(covered, self.depth.at(offset), order, canvas, at),
                        false => lanes.mask_to_bits(covered),
                    };
                    if L::COUNT > 1 {
                        stamps[count % stamps.len()] = Stamp { mask, x, y };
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
                    stamps[count % stamps.len()] = Stamp { mask: row_mask, x: left, y };
                    count += usize::from(row_mask != 0);
                }
            }
            y += height;
        }
        count
    }
}

/// `order` has its top bit flipped, so that it compares as a signed number.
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
    if L::COUNT > 1 || lanes.mask_to_bits(passed) == 0 {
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
