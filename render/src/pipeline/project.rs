//! From a mesh's space to the screen.
//!
//! An emulator calls a helper for each float operation, so perspective is worked out in integers, with one exponent for
//! each vertex. A vertex's place depends on nothing but itself and the matrix, so meshes that share vertices leave no
//! cracks.

use glam::Vec4;

use crate::lanes::{Int, Kernel, Lanes, SCALAR};
use crate::shader::{Float, Vector, VertexInput};

/// The depth of the near plane, as the bits of an `f32`.
pub(super) const NEAREST: i32 = 1f32.to_bits() as i32;

/// A cluster's projected vertices: x and y in 256ths of a pixel from the centre of the top left pixel, and the bits of
/// the depth. There is a place for any `u8`, so indexing needs no check.
pub(super) struct Screen(pub [[u32; 256]; 3]);

impl Screen {
    #[inline(always)]
    pub fn vertex(&self, index: u8) -> [i32; 3] {
        let ([x, y, depth], index) = (&self.0, usize::from(index));
        [x[index] as i32, y[index] as i32, depth[index] as i32]
    }
}

#[derive(Clone, Copy)]
pub(super) struct Projection {
    /// Homogeneous x, y, depth and w; x and y in subpixels from `centre`. One of the last two is the constant 1.
    pub rows: [Vec4; 4],
    /// `None` if the view is orthographic.
    pub perspective: Option<Perspective>,
    pub centre: [i32; 2],
    /// Triangles are clipped only this many subpixels from the centre.
    pub guard: i32,
    pub far_depth: f32,
}

impl Projection {
    /// Negative in lanes that are outside the guard band or the depth range, or are not numbers.
    #[inline(always)]
    fn outside<L: Lanes>(&self, [x, y, depth]: [Int<L>; 3]) -> Int<L> {
        let (guard, far) = (x.constant(self.guard), self.far_depth.to_bits() as i32);
        (guard + x) | (guard - x) | (guard + y) | (guard - y) | (depth - far) | (x.constant(NEAREST) - depth)
    }

    /// Whether a projected vertex needs no clipping.
    #[inline(always)]
    pub fn holds(&self, [x, y, depth]: [i32; 3]) -> bool {
        let lane = |value: i32| Int::splat(SCALAR, value);
        self.outside([lane(x) - self.centre[0], lane(y) - self.centre[1], lane(depth)]).raw >= 0
    }

    #[inline(always)]
    fn orthographic<L: Lanes>(&self, position: Vector<Float<L>>) -> [Int<L>; 3] {
        // Adding 1.5 * 2^23 leaves the rounded value in the mantissa, without the cost of a conversion.
        const ROUNDER: f32 = 12_582_912.0;
        let [x_row, y_row, depth_row, _] = self.rows;
        let (x, y) = (position.row(x_row) + ROUNDER, position.row(y_row) + ROUNDER);
        [x.bits() - ROUNDER.to_bits() as i32, y.bits() - ROUNDER.to_bits() as i32, position.row(depth_row).bits()]
    }
}

/// The rows for x, y and w, in 32 bits with one exponent for each column.
#[derive(Clone, Copy)]
pub(super) struct Perspective {
    rows: [[i32; 4]; 3],
    exponents: [i32; 4],
    /// The rows for x and y are divided by two to this power, to be of a size with that for w.
    zoom_bits: i32,
}

#[inline(always)]
fn exponent<L: Lanes>(float_bits: Int<L>) -> Int<L> {
    (float_bits >> 23) & 255
}

#[inline(always)]
pub(super) fn mantissa<L: Lanes>(float_bits: Int<L>) -> Int<L> {
    (float_bits & 0x7f_ffff) | 0x80_0000
}

/// A float's signed mantissa, from 2^(23 + `gain`) to twice that, shifted right by `loss`.
#[inline(always)]
fn aligned<L: Lanes>(float_bits: Int<L>, gain: u32, loss: Int<L>) -> Int<L> {
    (mantissa(float_bits) << gain).shift_right(loss.min(loss.constant(31))) * ((float_bits >> 31) | 1)
}

impl Perspective {
    /// `zoom` is how many times as large as the last row the first two are.
    pub fn new(rows: [Vec4; 3], zoom: f32) -> Self {
        let bits = |value: f32| Int::splat(SCALAR, value.to_bits() as i32);
        let mut matrix = Self { rows: [[0; 4]; 3], exponents: [0; 4], zoom_bits: exponent(bits(zoom)).raw - 127 };
        for column in 0..4 {
            let entries = [bits(rows[0][column]), bits(rows[1][column]), bits(rows[2][column])];
            let [x, y, w] = [exponent(entries[0]), exponent(entries[1]), exponent(entries[2])];
            let exponents = [x - matrix.zoom_bits, y - matrix.zoom_bits, w];
            let greatest = exponents[0].max(exponents[1]).max(exponents[2]);
            for (row, (entry, exponent)) in matrix.rows.iter_mut().zip(entries.into_iter().zip(exponents)) {
                row[column] = aligned(entry, 7, greatest - exponent).raw;
            }
            matrix.exponents[column] = greatest.raw;
        }
        matrix
    }

    /// x and y in subpixels from the centre, and the bits of the depth.
    #[inline(always)]
    fn project<L: Lanes>(&self, position: Vector<Float<L>>) -> [Int<L>; 3] {
        /// A vertex that is known to no better than so many bits of a subpixel is left to the clipper's `f64`.
        const MOST_LOST_BITS: i32 = 7;
        let ([x, y, z], [a, b, c, d]) = ([position.x.bits(), position.y.bits(), position.z.bits()], self.exponents);
        let (zero, one) = (x.constant(0), x.constant(1f32.to_bits() as i32));
        let terms = [exponent(x) + a, exponent(y) + b, exponent(z) + c, exponent(one) + d];
        let greatest = terms[0].max(terms[1]).max(terms[2]).max(terms[3]);
        let point = [
            aligned(x, 6, greatest - terms[0]),
            aligned(y, 6, greatest - terms[1]),
            aligned(z, 6, greatest - terms[2]),
            aligned(one, 6, greatest - terms[3]),
        ];
        // In units of 2^(greatest - 2 * 127 - 27).
        let [x, y, w] = [
            Int::dot_high(point, self.rows[0]),
            Int::dot_high(point, self.rows[1]),
            Int::dot_high(point, self.rows[2]),
        ];
        let inverse = (Float::of_bits(one) / Float::of_int(w)).bits();
        // Beyond these limits the depth is out of range either way.
        let depth =
            inverse + ((zero.constant(2 * 127 + 27) - greatest).max(zero.constant(-90)).min(zero.constant(90)) << 23);

        // How far to shift for halves of a subpixel.
        let shift = exponent(inverse) + (self.zoom_bits + 2 - 127);
        let (left, right) = (shift.saturate(MOST_LOST_BITS + 1), (zero - shift).saturate(31));
        let (mantissa, limit) = (mantissa(inverse), zero.constant(1 << 24).shift_right(left));
        let snap = [x.mul_shift(mantissa, 24).shift_right(right), y.mul_shift(mantissa, 24).shift_right(right)];
        let [x, y] = [snap[0].min(limit).max(zero - limit), snap[1].min(limit).max(zero - limit)];
        let is_vague = (zero.constant(MOST_LOST_BITS) - left) >> 31;
        [(x.shift_left(left) + 1) >> 1, (y.shift_left(left) + 1) >> 1, depth | is_vague]
    }
}

/// Fills a screen from a cluster's vertices.
pub(super) struct Project<'a, const PERSPECTIVE: bool>(pub &'a Projection, pub &'a VertexInput<'a>, pub &'a mut Screen);

impl<const PERSPECTIVE: bool> Kernel for Project<'_, PERSPECTIVE> {
    /// The bits of the nearest depth, or `None` if some vertex needs clipping.
    type Output = Option<i32>;
    const CODE_BYTES: usize = if PERSPECTIVE { 2048 } else { 0 };

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> Option<i32> {
        let (Self(&projection, &input, screen), zero) = (self, Int::splat(lanes, 0));
        let (mut outside, mut nearest) = (zero, zero);
        let perspective = if PERSPECTIVE { Some(projection.perspective?) } else { None };
        for first in input.groups::<L>() {
            // The rest of the cluster, and the next one, usually lie just after its positions.
            for line in 0..L::COUNT / 2 {
                lanes.prefetch_line(input.positions[2].as_ptr().wrapping_add(input.count + 8 * first + 16 * line));
            }
            let position = input.at(lanes, first).position();
            let [x, y, depth] = match &perspective {
                Some(perspective) => perspective.project(position),
                None => projection.orthographic(position),
            };
            let is_real = zero.constant((input.count - first) as i32).greater(Int::lane_numbers(lanes));
            let is_real = if L::COUNT == 1 { lanes.mask_of_bits(1) } else { is_real };
            outside = outside | projection.outside([x, y, depth]).or_else(is_real, zero);
            nearest = nearest.max(depth.or_else(is_real, zero));
            (x + projection.centre[0]).store(&mut screen.0[0][first..]);
            (y + projection.centre[1]).store(&mut screen.0[1][first..]);
            depth.store(&mut screen.0[2][first..]);
        }
        (lanes.least(outside.raw) >= 0).then_some(lanes.greatest(nearest.raw))
    }
}
