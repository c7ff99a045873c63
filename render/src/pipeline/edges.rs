//! Setting one triangle of any size up for one tile, in 64 bits.

use super::SUBPIXEL_BITS;
use super::canvas::WHOLE_TILE;
use super::interpolate::{Basis, Plane, magnitudes};
use super::run::fixed_depth;
use super::small::{SMALL_RISE, SMALL_SIZE};
use super::survivors::{coordinate_range, pixel_range};
use crate::lanes::{Int, Ops, SCALAR};
use crate::rect::Area;

/// A triangle's edges within one tile.
pub(super) struct Edges {
    /// The function of the edge opposite each corner: its value at the extent's top left, and steps for one subpixel.
    functions: [[i64; 3]; 3],
    /// The triangle's box within the tile. Its planes have their origin at the top left.
    pub extent: Area,
    pub is_small: bool,
    /// Its width times its height in subpixels, if it is small.
    pub box_area: i32,
}

impl Edges {
    /// The corners are in subpixels from the tile's first sample.
    #[inline(always)]
    pub fn new(xs: [i32; 3], ys: [i32; 3]) -> Self {
        let range = |[a, b, c]: [i32; 3]| {
            coordinate_range([Int::splat(SCALAR, a), Int::splat(SCALAR, b), Int::splat(SCALAR, c)])
        };
        let (across, down) = (range(xs), range(ys));
        let ([left, right], [top, bottom]) = (pixel_range(across, 0), pixel_range(down, 0));
        let extent = Area { left: left.raw, top: top.raw, right: right.raw, bottom: bottom.raw }.intersect(WHOLE_TILE);
        let (x, y) = (extent.left << SUBPIXEL_BITS, extent.top << SUBPIXEL_BITS);
        let function = |from: usize, to: usize| {
            let (dx, dy) = (i64::from(ys[from] - ys[to]), i64::from(xs[to] - xs[from]));
            [dx * i64::from(x - xs[from]) + dy * i64::from(y - ys[from]), dx, dy]
        };
        let (width, height) = (across[1] - across[0], down[1] - down[0]);
        let (is_small, box_area) = ((width | height).raw < SMALL_SIZE, (width * height).raw);
        Self { functions: [function(1, 2), function(2, 0), function(0, 1)], extent, is_small, box_area }
    }

    /// The extent, less a last row whose samples lie exactly on a level bottom edge.
    #[inline(always)]
    pub fn covered_rows(&self) -> Area {
        let last = i64::from(self.extent.bottom - self.extent.top) << SUBPIXEL_BITS;
        let is_on = |[origin, dx, dy]: [i64; 3]| (dx | (origin + dy * last) | !(dy >> 63)) == 0;
        let [a, b, c] = self.functions;
        Area { bottom: self.extent.bottom - i32::from(is_on(a) | is_on(b) | is_on(c)), ..self.extent }
    }

    /// Planes that are not negative at covered pixels.
    #[inline(always)]
    pub fn coverage(&self) -> [Plane; 3] {
        let [a, b, c] = self.functions;
        // The top-left rule: a sample exactly on any other edge is outside.
        let origin = |[origin, dx, dy]: [i64; 3]| (origin + (((dx << 24) + dy - 1) >> 63)) >> SUBPIXEL_BITS;
        let mut origins = [origin(a), origin(b), origin(c)];
        if !self.is_small && magnitudes(origins) >> 30 != 0 {
            // Steps within a tile add up to less than 2^30, so beyond that only the sign matters.
            origins.iter_mut().for_each(|origin| *origin = (*origin).clamp(-1 << 30, 1 << 30));
        }
        let edge = |origin: i64, [_, dx, dy]: [i64; 3]| Plane { origin: origin as i32, dx: dx as i32, dy: dy as i32 };
        [edge(origins[0], a), edge(origins[1], b), edge(origins[2], c)]
    }

    #[inline(always)]
    fn doubled_area(&self) -> i64 {
        self.functions[0][0] + self.functions[1][0] + self.functions[2][0]
    }

    #[inline(always)]
    pub fn basis(&self) -> Basis {
        Basis::new(self.doubled_area(), [self.functions[1], self.functions[2]])
    }

    /// From the bits of each corner's depth. A small triangle gets the very plane that lanes would give it.
    #[inline(always)]
    pub fn depth_plane(&self, [a, b, c]: [i32; 3]) -> Plane {
        let ([_, one, two], first) = (self.functions, fixed_depth(a));
        let rises = [fixed_depth(b) - first, fixed_depth(c) - first];
        if !(self.is_small & ((rises[0].abs() | rises[1].abs()) < SMALL_RISE)) {
            return self.basis().plane([first.into(), (first + rises[0]).into(), (first + rises[1]).into()]);
        }
        let part =
            |one: i64, two: i64| SCALAR.weighted_quotient(rises, [one as i32, two as i32], self.doubled_area() as i32);
        let step = |axis: usize| part(one[axis] << SUBPIXEL_BITS, two[axis] << SUBPIXEL_BITS);
        Plane { origin: first.wrapping_add(part(one[0], two[0])), dx: step(1), dy: step(2) }
    }
}
