//! The depth test of one triangle on vector lanes, block by block.

use super::canvas::block_at;
use super::depth::DepthBuffer;
use super::interpolate::Plane;
use super::raster::Outline;
use super::spans::Spans;
use super::stamp::Stamp;
use crate::lanes::{Int, Lanes};
use crate::rect::Area;

/// All that the depth test needs of a triangle.
#[derive(Clone, Copy)]
pub(super) struct Planes {
    /// Not negative at covered pixels.
    pub edges: [Plane; 3],
    pub depth: Plane,
    pub origin: [i32; 2],
    pub rank: i32,
}

impl Planes {
    /// The three edges and the depth in the block at `x` and `y`.
    #[inline(always)]
    fn values<L: Lanes>(&self, lanes: L, x: i32, y: i32) -> [Int<L>; 4] {
        let [columns, rows] = Int::block_offsets(lanes);
        let offset = [columns + (x - self.origin[0]), rows + (y - self.origin[1])];
        [self.edges[0].at(offset), self.edges[1].at(offset), self.edges[2].at(offset), self.depth.at(offset)]
    }

    /// Records the depth of the block's pixels that are covered and in front, and returns them.
    #[inline(always)]
    pub fn draw_block<L: Lanes>(&self, lanes: L, x: i32, y: i32, buffer: &mut DepthBuffer) -> u64 {
        let [a, b, c, depth] = self.values(lanes, x, y);
        buffer.test(true, (a | b | c).not_negative(), depth, depth.constant(self.rank), block_at::<L>(x, y))
    }
}

/// Writes a stamp for each block with pixels that pass, and returns how many.
#[inline(always)]
pub(super) fn draw<L: Lanes>(
    lanes: L,
    outline: &Outline,
    writes: bool,
    buffer: &mut DepthBuffer,
    stamps: &mut [Stamp],
) -> usize {
    let area = outline.area();
    if area.is_empty() {
        return 0;
    }
    let Area { left, top, .. } = outline.edges.extent;
    let planes = Planes {
        edges: outline.edges.coverage(),
        depth: outline.depth_plane(),
        origin: [left, top],
        rank: outline.rank,
    };
    // Working out each row's span pays only where it saves several blocks.
    match area.width() > 12 {
        true => walk::<L, true>(lanes, outline, writes, planes, area, buffer, stamps),
        false => walk::<L, false>(lanes, outline, writes, planes, area, buffer, stamps),
    }
}

#[inline(always)]
fn walk<L: Lanes, const SPANS: bool>(
    lanes: L,
    outline: &Outline,
    writes: bool,
    planes: Planes,
    area: Area,
    buffer: &mut DepthBuffer,
    stamps: &mut [Stamp],
) -> usize {
    let (is_cut, [columns, rows]) =
        (outline.scissor.is_some() && area != outline.edges.extent, Int::block_offsets(lanes));
    let (width, height, rank) = (L::WIDTH as i32, L::HEIGHT as i32, Int::splat(lanes, planes.rank));
    let step = |plane: Plane| plane.dx.wrapping_mul(width);
    let steps = [step(planes.edges[0]), step(planes.edges[1]), step(planes.edges[2]), step(planes.depth)];
    let (mut count, mut y) = (0, area.top & -height);
    let (origin, columns_inside) = (planes.origin, [area.left - planes.origin[0], area.right - planes.origin[0]]);
    let mut spans = SPANS.then(|| Spans::new(&planes.edges, columns_inside, y - origin[1], height));
    while y <= area.bottom {
        let [left, right] = spans.as_mut().map_or(columns_inside.map(i64::from), Spans::next_row);
        if left <= right {
            let (mut x, right) = ((left as i32 + origin[0]) & -width, right as i32 + origin[0]);
            let mut values = planes.values(lanes, x, y);
            loop {
                let mut outside = values[0] | values[1] | values[2];
                if is_cut {
                    outside = outside | (rows + (y - area.top)) | (rows.constant(area.bottom - y) - rows);
                    outside = outside | (columns + (x - area.left)) | (columns.constant(area.right - x) - columns);
                }
                let mask = buffer.test(writes, outside.not_negative(), values[3], rank, block_at::<L>(x, y));
                values = [values[0] + steps[0], values[1] + steps[1], values[2] + steps[2], values[3] + steps[3]];
                stamps[count % stamps.len()] = Stamp { mask, label: outline.label.moved(x, y) };
                count += usize::from(mask != 0);
                x += width;
                if x > right {
                    break;
                }
            }
        }
        y += height;
    }
    count
}
