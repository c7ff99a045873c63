//! A short way through a shader for small, untextured triangles: on a dense mesh, setting up is most of the work.

use super::batch::{Footing, Patch};
use super::canvas::Canvas;
use super::interpolate::{Attribute, AttributeSource, Plane};
use super::paint::{Merge, Painting, Variation, paint_patches};
use super::run::Run;
use super::shade::{WHITE, corner_of};
use super::small::{Group, store_plane};
use super::stamp::Stamp;
use super::survivors::coordinate_range;

use crate::lanes::{Kernel, Lanes, MAX_LANES, Scalar};
use crate::shader::{Shader, Varyings};

/// Shaders with more go the long way.
const MOST_SMALL_VARYINGS: usize = 4;

/// Where the bits of a small triangle's depths differ by less, perspective moves nothing by a quarter of a pixel.
const FLAT_DEPTH_SPREAD: i32 = 1 << 18;

pub(super) const fn has_short_way<S: Shader>() -> bool {
    <S::Varyings<Scalar> as Varyings<Scalar>>::COUNT <= MOST_SMALL_VARYINGS && !S::DISCARDS
}

/// The planes of each varying, for a group of up to `N` triangles.
pub(super) struct GroupPlanes<const N: usize>([[[u32; N]; 3]; MOST_SMALL_VARYINGS]);

impl<const N: usize> GroupPlanes<N> {
    #[inline(always)]
    pub fn new() -> Self {
        Self([[[0; _]; 3]; _])
    }

    /// For the run's triangles from `first` on. Returns a bit for each that can go the short way.
    #[inline(always)]
    pub fn set_up<L: Lanes, S: Shader>(&mut self, group: &mut Group<L>, run: &Run<'_>, first: usize) -> u64 {
        let (lanes, [farthest, nearest]) = (group.unfit.lanes, coordinate_range(group.depths));
        group.unfit = group.unfit | ((farthest + FLAT_DEPTH_SPREAD - nearest) & -i32::from(run.is_perspective));
        for (index, stored) in self.0.iter_mut().enumerate().take(<S::Varyings<L>>::COUNT) {
            store_plane(group.plane(group.attribute(run, first, index)), stored, 0);
        }
        lanes.mask_to_bits(group.unfit.not_negative())
    }

    /// Shades some pixels of the run's triangle at `place`.
    #[inline(always)]
    #[allow(clippy::too_many_arguments, reason = "so the compiler knows that the canvas overlaps none of the others")]
    pub fn paint<L: Lanes, S: Shader>(
        &self,
        lanes: L,
        shader: &S,
        run: &Run<'_>,
        place: usize,
        origin: [i32; 2],
        patch: Patch,
        canvas: &mut Canvas,
    ) {
        let attributes = <S::Varyings<L>>::set_up(&Lane(self, place % L::COUNT), 0);
        let painting = Painting {
            footing: Footing::default(),
            variation: Variation::Affine,
            merge: Merge::Replace,
            cutoff: 0,
            depth: None,
            corner: corner_of(origin),
            is_front: run.backs() >> place & 1 == 0,
        };
        paint_patches(lanes, shader, &painting, &attributes, &mut [patch], &WHITE, canvas);
    }
}

struct Lane<'a, const N: usize>(&'a GroupPlanes<N>, usize);

impl<const N: usize> AttributeSource for Lane<'_, N> {
    #[inline(always)]
    fn varying(&self, index: usize) -> Attribute {
        Attribute { plane: Plane::at_place(&self.0.0[index], self.1), base: 0, shift: 0 }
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
    const CODE_BYTES: usize = if has_short_way::<S>() { 2048 } else { 0 };

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self(shader, job) = self;
        job.others = match const { has_short_way::<S>() } {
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
    let mut planes = GroupPlanes::<MAX_LANES>::new();
    let (mut first, mut fitting, mut others) = (usize::MAX, 0, 0);
    for stamp in stamps {
        let (place, lane) = (stamp.label.triangle(), stamp.label.triangle() % L::COUNT);
        if place - lane != first {
            first = place - lane;
            fitting = planes.set_up::<L, S>(&mut Group::new(lanes, run, first, origin), run, first);
        }
        match fitting >> lane & 1 {
            0 => others |= 1 << place,
            _ => planes.paint(lanes, shader, run, place, origin, stamp.into(), canvas),
        }
    }
    others
}
