//! Tiny, untextured triangles on a single lane. Setting one up costs more than shading its pixels, so they are shaded as
//! they pass the depth test, with the very planes that [`shade_small`](super::shade_small) would give them later.

use super::TILE;
use super::batch::Patch;
use super::canvas::Canvas;
use super::depth::{key_of, nearest_key, rank_of};
use super::interpolate::Plane;
use super::narrow::{MOST_BOX_AREA, STRIP_WIDTH, Strip};
use super::run::Run;
use super::shade_small::{GroupPlanes, has_short_way};
use super::small::Group;
use crate::lanes::{Kernel, Lanes};
use crate::rect::Area;
use crate::shader::Shader;

const MOST_STRIPS: i32 = 2;

/// Some of a deferred run's triangles.
pub(crate) struct TinyJob<'a> {
    pub(super) run: &'a Run<'a>,
    /// A bit for each triangle. Those that are not tiny stay set.
    pub(super) mask: u64,
    pub(super) origin: [i32; 2],
    pub(super) scissor: Area,
    pub(super) canvas: &'a mut Canvas,
    /// Gains a bit for each pixel that is given its colour.
    pub(super) settled: &'a mut [u64; TILE],
}

pub(crate) struct DrawTiny<'j, 'a, S>(pub &'j S, pub &'j mut TinyJob<'a>);

impl<S: Shader> Kernel for DrawTiny<'_, '_, S> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        if const { L::COUNT == 1 && has_short_way::<S>() } {
            lanes.call(Loop(self));
        }
    }
}

struct Loop<'j, 'a, S>(DrawTiny<'j, 'a, S>);

impl<S: Shader> Kernel for Loop<'_, '_, S> {
    type Output = ();
    const CODE_BYTES: usize = 4096;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let DrawTiny(shader, job) = self.0;
        let (mut mask, mut others, mut first_column) = (job.mask, 0, 0);
        while mask != 0 {
            let place = mask.trailing_zeros() as usize;
            let tile = (job.origin, job.scissor);
            match draw_strip(lanes, shader, job.run, place, first_column, tile, job.canvas, job.settled) {
                Some(width) if first_column + STRIP_WIDTH < width => first_column += STRIP_WIDTH,
                drawn => {
                    others |= u64::from(drawn.is_none()) << place;
                    (mask, first_column) = (mask & (mask - 1), 0);
                }
            }
        }
        job.mask = others;
    }
}

/// Draws one strip of a triangle and returns the triangle's width, or `None` if it is not tiny.
#[inline(always)]
#[allow(clippy::too_many_arguments, reason = "so the compiler knows that the canvas overlaps none of the others")]
fn draw_strip<L: Lanes, S: Shader>(
    lanes: L,
    shader: &S,
    run: &Run<'_>,
    place: usize,
    first_column: i32,
    (origin, scissor): ([i32; 2], Area),
    canvas: &mut Canvas,
    settled: &mut [u64; TILE],
) -> Option<i32> {
    let mut group = Group::new(lanes, run, place, origin);
    let [left, top, right, bottom] = group.extent;
    let extent = Area { left: left.lane(0), top: top.lane(0), right: right.lane(0), bottom: bottom.lane(0) };
    let is_large = (MOST_BOX_AREA.wrapping_sub(group.box_area.lane(0))) | (MOST_STRIPS * STRIP_WIDTH - extent.width());
    if (group.unfit.lane(0) | is_large | (extent.left - scissor.left) | (extent.top - scissor.top)) < 0 {
        return None;
    }
    let left = extent.left + first_column;
    let right = extent.right.min(left + STRIP_WIDTH - 1).min(scissor.right);
    let area = Area { left, top: extent.top, right, bottom: extent.bottom.min(scissor.bottom) };
    if area.is_empty() {
        return Some(0);
    }
    let edge = |index: usize| {
        let plane = Plane::of_lane(group.coverage(index));
        Plane { origin: plane.at_pixel(first_column, 0), ..plane }
    };
    let (mut strip, [a, b, c]) = (Strip::new([edge(0), edge(1), edge(2)], area), group.depths);
    if !strip.skip_hidden(nearest_key([a.lane(0), b.lane(0), c.lane(0)]), &mut canvas.depth) {
        return Some(extent.width());
    }
    let (depth, mut planes) = (Plane::of_lane(group.depth_plane()), GroupPlanes::<1>::new());
    if planes.set_up::<L, S>(&mut group, run, place) == 0 {
        return None;
    }
    let rank = rank_of(run.primitives.number(place));
    loop {
        let at = strip.peek().2;
        let (x, y) = (at % TILE, at / TILE);
        let (key, stored) = (key_of(depth.at_pixel(x as i32, y as i32), rank), &mut canvas.depth.keys()[at]);
        if key > *stored {
            *stored = key;
            settled[y] |= 1 << x;
            planes.paint(
                lanes,
                shader,
                run,
                place,
                origin,
                Patch { mask: 1, x: x as u8, y: y as u8, slot: 0, lod: 0 },
                canvas,
            );
        }
        if !strip.advance() {
            return Some(extent.width());
        }
    }
}
