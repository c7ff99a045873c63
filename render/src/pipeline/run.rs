//! What geometry jobs leave for tile jobs.

use bytemuck::{Pod, Zeroable};

use crate::Draw;
use crate::lanes::MAX_LANES;
use crate::rect::Area;

/// A triangle that survived culling. Its corners go clockwise on the screen.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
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
    /// x, y and depth, each `count` long.
    pub screen: &'p [u32],
    /// For each side: u and v if there is a texture, then the varyings. Each is [`stride`] long.
    pub attributes: [&'p [u32]; 2],
    /// Whole periods that were taken out of u and v, to keep their precision.
    pub uv_origin: [i32; 2],
}

/// Arrays that lanes write are padded to whole groups.
#[inline(always)]
pub(super) fn stride(count: usize) -> usize {
    count.next_multiple_of(MAX_LANES)
}

impl Vertices<'_> {
    /// The x, y and depth of each corner; `None` if a damaged mesh names a vertex that it lacks.
    #[inline(always)]
    pub fn corners(&self, triangle: Triangle) -> Option<[[i32; 3]; 3]> {
        let (xs, rest) = self.screen.split_at_checked(self.count)?;
        let (ys, rest) = rest.split_at_checked(self.count)?;
        let depths = rest.get(..self.count)?;
        let [a, b, c] = triangle.corners;
        let (a, b, c) = (usize::from(a), usize::from(b), usize::from(c));
        let pick = |values: &[u32]| Some([*values.get(a)? as i32, *values.get(b)? as i32, *values.get(c)? as i32]);
        Some([pick(xs)?, pick(ys)?, pick(depths)?])
    }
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
    pub triangles: &'p [Triangle],
    pub scissor: Area,
    /// Its place in the order of submission.
    pub sequence: u32,
    pub group: u32,
    pub class: Class,
    pub is_perspective: bool,
}

/// A depth as the depth buffer holds it, from the bits of an `f32` of at most 1: 2^30 at the near plane.
#[inline(always)]
pub(super) fn fixed_depth(bits: i32) -> i32 {
    (mantissa(bits) << 7 >> ((127 - (bits >> 23)) & 63)) as i32
}

#[inline(always)]
pub(super) fn mantissa(bits: i32) -> i64 {
    i64::from(bits & 0x7f_ffff | 0x80_0000)
}
