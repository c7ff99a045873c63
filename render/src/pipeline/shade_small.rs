//! A short way through a shader for small, untextured triangles: on a dense mesh, setting up is most of the work.

use super::canvas::Canvas;
use super::interpolate::{Attribute, AttributeSource, Plane, Spot};
use super::merge::{Merger, Patch, Pending};
use super::raster::Stamp;
use super::run::Run;
use super::small::{Group, store_plane};
use super::survivors::coordinate_range;
use crate::Lod;
use crate::lanes::{Int, Lanes, MAX_LANES};
use crate::shader::{Shader, Varyings};

/// Shaders with more go the long way.
pub(super) const MOST_SMALL_VARYINGS: usize = 8;

/// Where the bits of a small triangle's depths differ by less, perspective moves nothing by a quarter of a pixel.
const FLAT_DEPTH_SPREAD: i32 = 1 << 18;

type GroupPlanes = [[[u32; MAX_LANES]; 3]; MOST_SMALL_VARYINGS];

struct Lane<'a>(&'a GroupPlanes, usize);

impl AttributeSource for Lane<'_> {
    #[inline(always)]
    fn varying(&self, index: usize) -> Attribute {
        Attribute { plane: Plane::at_place(&self.0[index], self.1), base: 0, shift: 0 }
    }
}

/// Shades the deferred stamps whose triangles are small and nearly flat, and returns a bit for each other triangle.
#[inline(always)]
pub(super) fn shade_small<L: Lanes, S: Shader>(
    merger: &Merger<'_, L, S>,
    run: &Run<'_>,
    stamps: &[Stamp],
    origin: [i32; 2],
    canvas: &mut Canvas,
) -> u64 {
    let (lanes, [columns, rows]) = (merger.lanes, Int::block_offsets(merger.lanes));
    let mut planes: GroupPlanes = [[[0; _]; 3]; _];
    let (mut first, mut fitting, mut others) = (usize::MAX, 0, 0);
    for stamp in stamps {
        let (place, lane) = (usize::from(stamp.triangle), usize::from(stamp.triangle) % L::COUNT);
        if place - lane != first {
            first = place - lane;
            let mut group = Group::new(lanes, run, first, origin);
            let [farthest, nearest] = coordinate_range(group.depths);
            if run.is_perspective {
                group.unfit = group.unfit | (farthest + FLAT_DEPTH_SPREAD - nearest);
            }
            if L::COUNT > 1 || lanes.mask_to_bits(group.unfit.not_negative()) != 0 {
                for (index, stored) in planes.iter_mut().enumerate().take(<S::Varyings<L>>::COUNT) {
                    store_plane(group.plane(group.attribute(run, first, index)), stored, 0);
                }
            }
            fitting = lanes.mask_to_bits(group.unfit.not_negative());
        }
        if fitting >> lane & 1 == 0 {
            others |= 1 << place;
            continue;
        }
        let (attributes, is_front) = (<S::Varyings<L>>::set_up(&Lane(&planes, lane), 0), run.backs() >> place & 1 == 0);
        for patch in Patch::from(*stamp).blocks::<L>() {
            let varyings = <S::Varyings<L>>::evaluate(
                &attributes,
                &Spot { offset: [columns + patch.x, rows + patch.y], reciprocal: None },
            );
            merger.merge(
                &Pending { varyings, taps: None, depth: rows, order: 0, lod: Lod::FULL, is_front, patch },
                None,
                canvas,
            );
        }
    }
    others
}
