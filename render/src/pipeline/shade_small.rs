//! A short way through a shader for small, untextured triangles: on a dense mesh, setting up is most of the work.

use super::batch::Footing;
use super::canvas::Canvas;
use super::interpolate::{Attribute, AttributeSource, Plane};
use super::paint::{Merge, Painting, Variation, paint_patches};
use super::stamp::Stamp;
use super::run::Run;
use super::shade::{WHITE, corner_of};
use super::small::{Group, store_plane};
use super::survivors::coordinate_range;

use crate::lanes::{Kernel, Lanes, MAX_LANES, Scalar};
use crate::shader::{Shader, Varyings};

/// Shaders with more go the long way.
const MOST_SMALL_VARYINGS: usize = 4;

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

/// Deferred stamps of one run.
pub(crate) struct SmallJob<'a> {
    pub(super) run: &'a Run<'a>,
    pub(super) stamps: &'a [Stamp],
    pub(super) canvas: &'a mut Canvas,
    pub(super) origin: [i32; 2],
    /// Gains a bit for each triangle that is left unshaded.
    pub(super) others: u64,
}

pub(crate) struct ShadeSmall<'j, 'a, S>(pub &'j S, pub &'j mut SmallJob<'a>);

impl<S: Shader> Kernel for ShadeSmall<'_, '_, S> {
    type Output = ();
    const IS_HOT: bool = <S::Varyings<Scalar> as Varyings<Scalar>>::COUNT <= MOST_SMALL_VARYINGS && !S::DISCARDS;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self(shader, job) = self;
        job.others = match Self::IS_HOT {
            true => shade_small(lanes, shader, job.run, job.stamps, job.origin, job.canvas),
            false => u64::MAX,
        };
    }
}

#[inline(always)]
fn shade_small<L: Lanes, S: Shader>(
    lanes: L,
    shader: &S,
    run: &Run<'_>,
    stamps: &[Stamp],
    origin: [i32; 2],
    canvas: &mut Canvas,
) -> u64 {
    let mut planes: GroupPlanes = [[[0; _]; 3]; _];
    let (mut first, mut fitting, mut others) = (usize::MAX, 0, 0);
    for stamp in stamps {
        let (place, lane) = (stamp.label.triangle(), stamp.label.triangle() % L::COUNT);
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
        let (footing, corner) = (Footing::default(), corner_of(origin));
        let painting = Painting {
            footing,
            variation: Variation::Affine,
            merge: Merge::Replace,
            cutoff: 0,
            depth: None,
            corner,
            is_front,
        };
        paint_patches(lanes, shader, &painting, &attributes, &mut [stamp.into()], &WHITE, canvas);
    }
    others
}
