//! Values across a triangle, in integers.
//!
//! Whatever is linear on the screen is a [`Plane`] of wrapping 32-bit numbers. Only covered pixels need be in range, and
//! there the error is at most one unit for each pixel from the plane's origin: 128 within a tile. In perspective, 1/w
//! and each value over w are planes scaled to 30 bits for this triangle, and one division a pixel serves them all.

use bytemuck::{Pod, Zeroable};

use super::run::{Run, Triangle, mantissa, stride};

use crate::lanes::{Int, Lanes, Ops, SCALAR};
use crate::rect::Area;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Plane {
    pub origin: i32,
    pub dx: i32,
    pub dy: i32,
}

impl Plane {
    /// `x` and `y` count pixels from the origin.
    #[inline(always)]
    pub fn at<L: Lanes>(&self, [x, y]: [Int<L>; 2]) -> Int<L> {
        y * self.dy + self.origin + x * self.dx
    }

    /// The same, so many pixels along a row.
    #[inline(always)]
    pub fn along<L: Lanes>(&self, Walk { start, steps }: Walk<L>) -> Int<L> {
        (steps * steps.invariant(self.dx)).plus_invariant(self.at(start))
    }

    #[inline(always)]
    pub fn at_pixel(&self, x: i32, y: i32) -> i32 {
        self.at([Int::splat(SCALAR, x), Int::splat(SCALAR, y)]).raw
    }
}

#[inline(always)]
pub(super) fn range<T: Into<i64>>([a, b, c]: [T; 3]) -> (i64, i64) {
    let (a, b, c) = (a.into(), b.into(), c.into());
    (a.min(b).min(c), a.max(b).max(c))
}

/// How many bits a number needs.
#[inline(always)]
pub(super) fn bit_length(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// How far to shift right so that every one of `magnitudes`, ORed together, is below 2^30.
#[inline(always)]
pub(super) fn excess_bits(magnitudes: u64) -> u32 {
    if magnitudes >> 30 == 0 { 0 } else { bit_length(magnitudes) - 30 }
}

#[inline(always)]
pub(super) fn magnitudes([a, b, c]: [i64; 3]) -> u64 {
    ((a ^ a >> 63) | (b ^ b >> 63) | (c ^ c >> 63)) as u64
}

/// The weights of a triangle's second and third corners at the origin, and their steps, with 32 fractional bits.
#[derive(Clone, Copy)]
pub(super) struct Basis([[i64; 3]; 2]);

impl Basis {
    /// From the edge functions opposite those corners: value at the origin, and steps for one subpixel.
    #[inline(always)]
    pub fn new(doubled_area: i64, [second, third]: [[i64; 3]; 2]) -> Self {
        let excess = if doubled_area >> 32 == 0 { 0 } else { bit_length(doubled_area as u64) - 32 };
        let inverse = (i64::MAX as u64 / (doubled_area as u64 >> excess).max(1)) as i64;
        let share = |value: i64| ((i128::from(value) * i128::from(inverse)) >> (31 + (excess & 31))) as i64;
        let weight = |[origin, dx, dy]: [i64; 3]| [share(origin), share(dx << 8), share(dy << 8)];
        Self([weight(second), weight(third)])
    }

    /// The plane through a value at each corner.
    #[inline(always)]
    pub fn plane(&self, [first, second, third]: [i64; 3]) -> Plane {
        let rises = [second.wrapping_sub(first), third.wrapping_sub(first)];
        let part = |index: usize| {
            let sum = rises[0].wrapping_mul(self.0[0][index]).wrapping_add(rises[1].wrapping_mul(self.0[1][index]));
            (sum.wrapping_add(1 << 31) >> 32) as i32
        };
        Plane { origin: part(0).wrapping_add(first as i32), dx: part(1), dy: part(2) }
    }

    /// Whether the triangle is so thin that the steps of a 30-bit plane may have wrapped.
    #[inline(always)]
    pub fn is_sliver(&self) -> bool {
        let [[_, a, b], [_, c, d]] = self.0;
        (magnitudes([a, b, c]) | d.unsigned_abs()) >> 32 != 0
    }
}

/// 1/w across a triangle.
pub(super) struct Perspective {
    /// At each corner, with the greatest from 2^61 to 2^62.
    pub exact: [i64; 3],
    /// The same over 2^32, but never so small that the plane's error could reach zero.
    pub weights: [i64; 3],
    pub plane: Plane,
    /// The corner that values are measured from, so that they are most precise near the eye.
    pub nearest: usize,
    /// No covered pixel in this tile has much less.
    pub least: i64,
    /// A pixel's reciprocal is two to this power over the plane, and fits in 31 bits.
    pub power: u32,
}

impl Perspective {
    /// `None` if treating the triangle as flat moves nothing by more than 1/16 pixel.
    #[inline(always)]
    fn new(basis: &Basis, [xs, ys, depths]: [[i32; 3]; 3], extent: Area) -> Option<Self> {
        let ((left, right), (top, bottom), (farthest, nearest)) = (range(xs), range(ys), range(depths));
        if (nearest - farthest) * (right - left + bottom - top) < 1 << 29 {
            return None;
        }
        let nearest = nearest as i32;
        let exact_of = |depth: i32| mantissa(depth) << 38 >> (((nearest >> 23) - (depth >> 23)) & 63);
        let exact = [exact_of(depths[0]), exact_of(depths[1]), exact_of(depths[2])];
        let weight = |corner: usize| (exact[corner] >> 32).max(1 << 12);
        let weights = [weight(0), weight(1), weight(2)];
        let plane = basis.plane(weights);
        let mut least = range(weights).0;
        if least < 1 << 28 && !basis.is_sliver() {
            least = least.max(Self::least_within(basis, weights, extent));
        }
        let power = if least >> 23 != 0 { 52 } else { 29 + bit_length(least as u64 - 256) };
        let nearest = if depths[0] == nearest { 0 } else { 1 + usize::from(depths[1] != nearest) };
        Some(Self { exact, weights, plane, nearest, least, power })
    }

    /// The least value at the corners of `extent`, worked out without wrapping.
    #[inline(never)]
    fn least_within(basis: &Basis, [first, second, third]: [i64; 3], extent: Area) -> i64 {
        let part = |index: usize| {
            i128::from(second - first) * i128::from(basis.0[0][index])
                + i128::from(third - first) * i128::from(basis.0[1][index])
        };
        let drop =
            (part(1) * i128::from(extent.width() - 1)).min(0) + (part(2) * i128::from(extent.height() - 1)).min(0);
        (first + ((part(0) + drop) >> 32) as i64).min(1 << 30)
    }
}

/// A value across a triangle.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Attribute {
    pub(super) plane: Plane,
    /// In perspective the value is `base + (plane * reciprocal >> shift)`.
    pub(super) base: i32,
    pub(super) shift: u32,
}

/// Pixels so many steps to the right of others, whose distance from the planes' origin is `start`.
#[derive(Clone, Copy)]
pub struct Walk<L: Lanes> {
    pub(super) start: [Int<L>; 2],
    pub(super) steps: Int<L>,
}

/// The pixels that attributes are wanted at.
pub enum Spot<L: Lanes> {
    /// For attributes that are the same everywhere.
    Anywhere(L),
    Affine(Walk<L>),
    /// With the reciprocal of 1/w.
    Perspective(Walk<L>, Int<L>),
}

impl Attribute {
    #[inline(always)]
    pub(crate) fn at<L: Lanes>(&self, spot: &Spot<L>) -> Int<L> {
        match *spot {
            Spot::Anywhere(lanes) => Int::splat(lanes, self.base),
            Spot::Affine(walk) => self.plane.along(walk),
            Spot::Perspective(walk, reciprocal) => {
                self.plane.along(walk).mul_shift(reciprocal, self.shift).plus_invariant(reciprocal.constant(self.base))
            }
        }
    }
}

/// Where a shader's varyings get their planes.
pub trait AttributeSource {
    fn varying(&self, index: usize) -> Attribute;
}

impl AttributeSource for [Attribute] {
    #[inline(always)]
    fn varying(&self, index: usize) -> Attribute {
        self[index]
    }
}

/// One triangle in one tile, ready to set attributes up for.
pub(super) struct Interpolation<'a> {
    pub(super) basis: &'a Basis,
    pub(super) perspective: Option<Perspective>,
    corners: [u8; 3],
    attributes: &'a [u32],
    stride: usize,
    first_varying: usize,
}

impl<'a> Interpolation<'a> {
    #[inline(always)]
    pub(super) fn new(
        run: &'a Run<'a>,
        triangle: Triangle,
        screen: [[i32; 3]; 3],
        basis: &'a Basis,
        extent: Area,
    ) -> Self {
        Self {
            basis,
            perspective: if run.is_perspective { Perspective::new(basis, screen, extent) } else { None },
            corners: triangle.corners,
            attributes: run.vertices.attributes[usize::from(triangle.side & 1)],
            stride: stride(run.vertices.count),
            first_varying: 2 * usize::from(run.needs.texture.is_some()),
        }
    }

    /// An attribute's word at each corner.
    #[inline(always)]
    pub(super) fn words(&self, attribute: usize) -> [i32; 3] {
        let [a, b, c] = self.corners;
        SCALAR.look_up(&self.attributes[attribute * self.stride..][..self.stride], [a.into(), b.into(), c.into()])
    }

    /// Whether ignoring perspective could put one of `count` varyings out by more than `tolerance`.
    #[inline(always)]
    pub(super) fn needs_perspective(&self, count: usize, tolerance: u16) -> bool {
        let Some(perspective) = &self.perspective else { return false };
        let mut span = 0;
        for index in 0..count {
            let (least, greatest) = range(self.words(self.first_varying + index));
            span = span.max(greatest - least);
        }
        // The error is greatest halfway along an edge.
        let (least, greatest) = range(perspective.weights);
        span * (greatest - least) > 4 * least * i64::from(tolerance)
    }

    /// Returns whether the varying varies.
    #[inline(always)]
    pub(super) fn set_up_varying(&self, index: usize, in_perspective: bool, out: &mut Attribute) -> bool {
        let [a, b, c] = self.words(self.first_varying + index);
        let (values, varies) = ([i64::from(a), i64::from(b), i64::from(c)], (a != b) | (a != c));
        *out = match self.perspective.as_ref().filter(|_| in_perspective) {
            None if varies => Attribute { plane: self.basis.plane(values), base: 0, shift: 0 },
            None => Attribute { plane: Plane { origin: a, dx: 0, dy: 0 }, base: a, shift: 0 },
            Some(perspective) if varies => self.in_perspective(perspective, values),
            Some(_) => Attribute { plane: Plane::default(), base: a, shift: 0 },
        };
        varies
    }

    #[inline(always)]
    fn in_perspective(&self, perspective: &Perspective, values: [i64; 3]) -> Attribute {
        // Ten extra bits hide the plane's error, unless the value changes by more than 16 across the triangle.
        let base = values[perspective.nearest % 3];
        let weighted = |corner: usize| ((values[corner] - base) * perspective.weights[corner]) >> 20;
        let weighted = [weighted(0), weighted(1), weighted(2)];
        let excess = excess_bits(magnitudes(weighted));
        let plane = self.basis.plane([weighted[0] >> excess, weighted[1] >> excess, weighted[2] >> excess]);
        Attribute { plane, base: base as i32, shift: perspective.power - 20 - excess }
    }
}
