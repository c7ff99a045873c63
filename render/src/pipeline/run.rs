//! What geometry jobs leave for tile jobs.

use crate::Draw;
use crate::lanes::{Int, MAX_LANES, Ops, SCALAR};
use crate::material::Needs;
use crate::mesh::Primitives;
use crate::rect::Area;

/// A triangle that survived culling. Its corners go clockwise on the screen.
#[derive(Clone, Copy)]
pub(super) struct Triangle {
    pub corners: [u8; 3],
    /// 0 if it shows its front, and 1 for its back.
    pub side: u8,
    pub order: u32,
}

/// Projected and shaded vertices, one array for each number.
#[derive(Clone, Copy)]
pub(super) struct Vertices<'p> {
    pub count: usize,
    /// x, y and depth, each [`stride`] long.
    pub screen: &'p [u32],
    /// For each side: u and v if there is a texture, then the varyings. Each is [`stride`] long.
    pub attributes: [&'p [u32]; 2],
    /// Whole periods that were taken out of u and v, to keep their precision.
    pub uv_origin: [i32; 2],
}

/// Arrays that lanes write are padded to whole groups. `count` is at most 192.
#[inline(always)]
pub(super) fn stride(count: usize) -> usize {
    (count + MAX_LANES - 1) & (256 - MAX_LANES)
}

impl<'p> Vertices<'p> {
    #[inline(always)]
    pub fn arrays(&self) -> [&'p [u32]; 3] {
        let stride = stride(self.count);
        let all = &self.screen[..3 * stride];
        [&all[..stride], &all[stride..][..stride], &all[2 * stride..][..stride]]
    }
}

/// The x, y and depth of each corner, with x and y measured from `origin`.
#[inline(always)]
pub(super) fn corners([xs, ys, depths]: [&[u32]; 3], triangle: Triangle, [x, y]: [i32; 2]) -> [[i32; 3]; 3] {
    let places = [triangle.corners[0].into(), triangle.corners[1].into(), triangle.corners[2].into()];
    let (xs, ys) = (SCALAR.look_up(xs, places), SCALAR.look_up(ys, places));
    [[xs[0] - x, xs[1] - x, xs[2] - x], [ys[0] - y, ys[1] - y, ys[2] - y], SCALAR.look_up(depths, places)]
}

/// When a triangle's pixels are shaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// After the depth test has settled which triangle is in front.
    Deferred,
    /// At once, because the shader decides what is covered; in any order.
    Discarding,
    /// At once, in order of submission.
    Ordered,
}

/// Up to 64 triangles of one draw that share their vertices: a cluster, part of one, or one clipped polygon.
pub(super) struct Run<'p> {
    pub draw: &'p Draw<'p>,
    pub vertices: Vertices<'p>,
    /// Their numbers are their order in the frame.
    pub primitives: Primitives<'p>,
    /// A bit for each triangle whose corners go clockwise on the screen.
    pub clockwise: u64,
    pub scissor: Area,
    /// Its place in the order of submission.
    pub sequence: u32,
    pub group: u32,
    pub class: Class,
    /// The least alpha that has an effect.
    pub cutoff: u16,
    pub needs: Needs<'p>,
    pub is_mirrored: bool,
    pub is_perspective: bool,
}

impl Run<'_> {
    /// A bit for each triangle that shows its back.
    #[inline(always)]
    pub fn backs(&self) -> u64 {
        self.clockwise ^ u64::from(self.is_mirrored).wrapping_neg()
    }

    #[inline(always)]
    pub fn triangle(&self, place: usize) -> Triangle {
        let ([a, b, c], is_clockwise) = (self.primitives.corners(place), self.clockwise >> place & 1 != 0);
        let swap = (b ^ c) & u8::from(is_clockwise).wrapping_sub(1);
        Triangle {
            corners: [a, b ^ swap, c ^ swap],
            side: u8::from(is_clockwise != self.is_mirrored),
            order: self.primitives.number(place),
        }
    }
}

/// A depth as the depth buffer holds it, from the bits of an `f32` of at most 1: 2^30 at the near plane.
#[inline(always)]
pub(super) fn fixed_depth(bits: i32) -> i32 {
    SCALAR.fixed_depth(bits)
}

#[inline(always)]
pub(super) fn mantissa(bits: i32) -> i64 {
    super::project::mantissa(Int::splat(SCALAR, bits)).raw.into()
}
