//! The level of detail across a triangle, from the exact derivatives of its texture coordinates.
//!
//! It is held constant over cells of 4 to 64 pixels a side, small enough that it is within about 1/16 of a level.
//! The cells do not depend on the back end, and inside one the mip levels are the same for every lane.

use super::interpolate::{Perspective, Plane, bit_length};
use super::{SUBPIXEL_BITS, TILE_BITS};
use crate::rect::Area;
use crate::{Filter, Lod, Texture};

#[derive(Clone, Copy)]
pub(super) struct LodField {
    /// With 1/w squared taken out, the derivatives of u and v along x are `along_x + twist * dy`,
    /// and those along y are `along_y - twist * dx`, with dx and dy in subpixels from the anchor.
    along_x: [i64; 2],
    along_y: [i64; 2],
    twist: [i64; 2],
    anchor: [i32; 2],
    /// 1/w from the anchor, and its least value.
    weight: Plane,
    least: i64,
    bias: i32,
    extent: Area,
    /// The cells' width and height, as powers of two.
    cell_bits: [u32; 2],
}

/// With eight fractional bits.
#[inline(always)]
fn log2(value: u64) -> i32 {
    let zeros = (value | 1).leading_zeros();
    let fraction = (value << zeros >> 55) as i32 & 255;
    (63 - zeros as i32) * 256 + fraction + ((fraction * (256 - fraction) * 89) >> 16)
}

impl LodField {
    pub const NONE: Self = Self {
        along_x: [0; 2],
        along_y: [0; 2],
        twist: [0; 2],
        anchor: [0; 2],
        weight: Plane { origin: 1 << 30, dx: 0, dy: 0 },
        least: 1 << 30,
        bias: 0,
        extent: super::canvas::WHOLE_TILE,
        cell_bits: [TILE_BITS; 2],
    };

    /// `planes` are u and v over w, zero at the corner `anchor`, with 32 less `excess` fractional bits.
    #[inline(always)]
    pub fn new(
        texture: &Texture<'_>,
        planes: [Plane; 2],
        excess: u32,
        perspective: Option<&Perspective>,
        anchor: [i32; 2],
        extent: Area,
    ) -> Self {
        let mut field = Self::NONE;
        if !texture.needs_lod() {
            return field;
        }
        (field.anchor, field.extent, field.bias) = (anchor, extent, (12 + excess as i32) * 256);
        if let Some(perspective) = perspective {
            field.weight = Plane { origin: perspective.weights[perspective.nearest % 3] as i32, ..perspective.plane };
            field.least = perspective.least;
            // Where the filter changes in a step, the step's place shows.
            let sampler = texture.sampler();
            let fineness = if sampler.mip == Some(Filter::Linear) && sampler.mag == sampler.min { 16 } else { 48 };
            let bits = |step: i32| {
                let size = perspective.least as u64 / (u64::from(step.unsigned_abs()) * fineness + 1);
                2 + u32::from(size >= 8) + u32::from(size >= 16) + u32::from(size >= 32)
            };
            field.cell_bits = [bits(perspective.plane.dx), bits(perspective.plane.dy)];
        }
        let (weight, product) = (field.weight, |a: i32, b: i32| i64::from(a) * i64::from(b));
        for (axis, (plane, texels)) in planes.into_iter().zip(texture.size(0)).enumerate() {
            let in_texels = |value: i64| (value >> 14).wrapping_mul(texels.into());
            field.along_x[axis] = in_texels(product(plane.dx, weight.origin));
            field.along_y[axis] = in_texels(product(plane.dy, weight.origin));
            field.twist[axis] =
                in_texels(product(plane.dx, weight.dy).wrapping_sub(product(plane.dy, weight.dx))) >> SUBPIXEL_BITS;
        }
        field
    }

    /// Cells start at the first 4 by 4 block of the extent, so a small triangle has only one.
    #[inline(always)]
    fn corner(&self) -> [i32; 2] {
        [self.extent.left & !3, self.extent.top & !3]
    }

    /// The column and row of a pixel's cell.
    #[inline(always)]
    pub fn cell(&self, x: i32, y: i32) -> [i32; 2] {
        let [left, top] = self.corner();
        [(x - left) >> self.cell_bits[0], (y - top) >> self.cell_bits[1]]
    }

    #[inline(always)]
    pub fn is_one_cell(&self) -> bool {
        self.cell(self.extent.right, self.extent.bottom) == [0, 0]
    }

    #[inline(always)]
    pub fn cells_across(&self) -> usize {
        self.cell(self.extent.right, self.extent.bottom)[0] as usize + 1
    }

    /// The first pixel to the right of a column of cells.
    #[inline(always)]
    pub fn end_of(&self, column: i32) -> i32 {
        self.corner()[0] + ((column + 1) << self.cell_bits[0])
    }

    #[inline(always)]
    pub fn of_cell(&self, [column, row]: [i32; 2]) -> Lod {
        if self.bias == 0 {
            return Lod::FULL;
        }
        let middle = |axis: usize, index: i32, first: i32, last: i32| {
            let start = self.corner()[axis] + (index << self.cell_bits[axis]);
            let ends = start.max(first) + (start + (1 << self.cell_bits[axis]) - 1).min(last);
            i64::from((ends << (SUBPIXEL_BITS - 1)) - self.anchor[axis])
        };
        let (dx, dy) = (
            middle(0, column, self.extent.left, self.extent.right),
            middle(1, row, self.extent.top, self.extent.bottom),
        );
        let along_x = |axis: usize| self.along_x[axis].wrapping_add(self.twist[axis].wrapping_mul(dy)).unsigned_abs();
        let along_y = |axis: usize| self.along_y[axis].wrapping_sub(self.twist[axis].wrapping_mul(dx)).unsigned_abs();
        let (ux, vx, uy, vy) = (along_x(0), along_x(1), along_y(0), along_y(1));
        let excess = bit_length(ux | vx | uy | vy | 1 << 30) - 31;
        let square = |value: u64| (value >> excess) * (value >> excess);
        let longer = (square(ux) + square(vx)).max(square(uy) + square(vy));
        // The middle of a cell may lie outside the triangle, but 1/w is kept to what it is inside.
        let change = (i64::from(self.weight.dx) * dx + i64::from(self.weight.dy) * dy) >> SUBPIXEL_BITS;
        let weight = (i64::from(self.weight.origin) + change.min(0)).max(self.least);
        Lod(log2(longer) / 2 + excess as i32 * 256 + self.bias - 2 * log2(weight as u64))
    }
}

/// The levels of detail of the current row of cells, each worked out when first needed.
pub(super) struct LodRow {
    row: i32,
    known: u16,
    levels: [Lod; 16],
}

impl LodRow {
    #[inline(always)]
    pub fn new() -> Self {
        Self { row: 0, known: 0, levels: [Lod::FULL; _] }
    }

    #[inline(always)]
    pub fn forget(&mut self) {
        self.known = 0;
    }

    #[inline(always)]
    pub fn get(&mut self, field: &LodField, cell: [i32; 2]) -> Lod {
        if cell[1] != self.row {
            (self.row, self.known) = (cell[1], 0);
        }
        let column = cell[0] as usize % self.levels.len();
        if self.known >> column & 1 == 0 {
            core::hint::cold_path();
            (self.levels[column], self.known) = (field.of_cell(cell), self.known | 1 << column);
        }
        self.levels[column]
    }
}
