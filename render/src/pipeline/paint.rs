//! Running a shader's fragment stage over a batch, and putting its colours on the canvas.

use core::marker::PhantomData;

use super::TILE;
use super::batch::{BATCH_PIXELS, Footing, Patch, Texels, for_each_group};
use super::canvas::{Canvas, block_at};
use super::interpolate::{Attribute, Plane, Spot, Walk};
use crate::Lod;
use crate::lanes::{Int, Kernel, Lanes, Scalar};
use crate::shader::{Color, Fragment, Shader, Varyings};

/// How a triangle's varyings change from pixel to pixel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Variation {
    None,
    Affine,
    Perspective,
}

/// What becomes of a fragment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Merge {
    /// The depth test has already given it the pixel.
    Replace,
    Blend,
    /// It takes the pixel if it has enough alpha and is not discarded.
    Test,
}

/// What stays the same across one triangle.
#[derive(Clone, Copy)]
pub(super) struct Painting {
    pub footing: Footing,
    pub variation: Variation,
    pub merge: Merge,
    /// For [`Merge::Test`]: the least alpha that is kept, and the depth and rank to write, if any.
    pub cutoff: i32,
    pub depth: Option<(Plane, i32)>,
    /// The tile's top left pixel.
    pub corner: [i32; 2],
    pub is_front: bool,
}

pub(crate) struct PaintJob<'a> {
    pub(super) painting: &'a Painting,
    pub(super) varyings: &'a [Attribute],
    /// Under [`Merge::Test`] they are left holding the pixels that were kept.
    pub(super) patches: &'a mut [Patch],
    pub(super) texels: &'a Texels,
    pub(super) canvas: &'a mut Canvas,
}

pub(crate) struct Paint<'j, 'a, S>(pub &'j S, pub &'j mut PaintJob<'a>);

impl<S: Shader> Kernel for Paint<'_, '_, S> {
    type Output = ();

    /// A single lane has a loop for each common case. Vectors share a branch among many pixels, and have only two.
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let is_light = const { L::COUNT == 1 && <S::Varyings<L>>::COUNT <= 4 && !S::DISCARDS };
        match self.1.painting.merge {
            Merge::Replace if const { L::COUNT == 1 && !S::DISCARDS } => self.merging::<L, REPLACE>(lanes),
            Merge::Blend if is_light => self.merging::<L, { Merge::Blend as usize }>(lanes),
            _ if is_light => self.merging::<L, { Merge::Test as usize }>(lanes),
            _ => lanes.call(Loop::<S, ANY, ANY>(self)),
        }
    }
}

impl<S: Shader> Paint<'_, '_, S> {
    #[inline(always)]
    fn merging<L: Lanes, const MERGE: usize>(self, lanes: L) {
        match self.1.painting.variation {
            Variation::None => lanes.call(Loop::<S, MERGE, { Variation::None as usize }>(self)),
            Variation::Affine => lanes.call(Loop::<S, MERGE, { Variation::Affine as usize }>(self)),
            Variation::Perspective => lanes.call(Loop::<S, MERGE, { Variation::Perspective as usize }>(self)),
        }
    }

    #[inline(always)]
    fn paint<L: Lanes>(&mut self, lanes: L, variation: Variation, merge: Merge) {
        let Self(shader, PaintJob { painting, varyings, patches, texels, canvas }) = self;
        let attributes = <S::Varyings<L>>::set_up(&varyings[..<S::Varyings<L>>::COUNT], 0);
        paint_patches(
            lanes,
            *shader,
            &Painting { variation, merge, ..**painting },
            &attributes,
            patches,
            texels,
            canvas,
        );
    }
}

const REPLACE: usize = Merge::Replace as usize;
const ANY: usize = usize::MAX;

/// The loop for one [`Merge`] and one [`Variation`], each given by its number, or for [`ANY`].
struct Loop<'j, 'a, S, const MERGE: usize, const VARIATION: usize>(Paint<'j, 'a, S>);

impl<S: Shader, const MERGE: usize, const VARIATION: usize> Kernel for Loop<'_, '_, S, MERGE, VARIATION> {
    type Output = ();
    const CODE_BYTES: usize = match (MERGE, <S::Varyings<Scalar> as Varyings<Scalar>>::COUNT) {
        (ANY, _) => 0,
        (REPLACE, 2..=6) => 2048,
        (REPLACE, 7..) => 4096,
        _ => 1024,
    };

    #[inline(always)]
    fn run<L: Lanes>(mut self, lanes: L) {
        let Painting { variation, merge, .. } = *self.0.1.painting;
        let merge = *[Merge::Replace, Merge::Blend, Merge::Test].get(MERGE).unwrap_or(&merge);
        let variation =
            *[Variation::None, Variation::Affine, Variation::Perspective].get(VARIATION).unwrap_or(&variation);
        if variation == Variation::None {
            self.0.paint(lanes, Variation::None, merge);
        } else {
            self.0.paint(lanes, variation, merge);
        }
    }
}

/// The references are arguments so that the compiler knows that the canvas overlaps none of the others.
#[inline(always)]
pub(super) fn paint_patches<L: Lanes, S: Shader>(
    lanes: L,
    shader: &S,
    painting: &Painting,
    attributes: &<S::Varyings<L> as Varyings<L>>::Attributes,
    patches: &mut [Patch],
    texels: &Texels,
    canvas: &mut Canvas,
) {
    let Painting { footing, variation, merge, corner, is_front, .. } = *painting;
    for patch in patches {
        let start @ [x, y] = footing.offset(lanes, patch.x.into(), patch.y.into());
        let texels = &texels[usize::from(patch.slot) % BATCH_PIXELS..][..TILE];
        let (first, mut all_kept) = (block_at::<L>(patch.x.into(), patch.y.into()), 0);
        let colors = &mut canvas.color[first..][..TILE];
        for_each_group!(lanes: L, patch.mask, |step, covered| {
            let (walk, colors) = (Walk { start, steps: x.constant(step as i32) }, &mut colors[step % TILE..]);
            let spot = match variation {
                Variation::None => Spot::Anywhere(lanes),
                _ => footing.spot(walk, variation == Variation::Perspective),
            };
            let texel = Int::load(lanes, &texels[step % TILE..]);
            let pixel = [x + walk.steps + (footing.origin[0] + corner[0]), y + (footing.origin[1] + corner[1])];
            let mut fragment = Fragment { texel, lod: Lod(patch.lod), pixel, is_front, kept: covered, shader: PhantomData };
            let color = shader.fragment(<S::Varyings<L>>::evaluate(attributes, &spot), &mut fragment);
            let opaque = color.pixel() | 0xff << 24;
            match merge {
                Merge::Replace => opaque.store_where(covered, colors),
                Merge::Blend => {
                    let under = Color::of_pixel(Int::load(lanes, colors));
                    color.over(under).pixel().store_where(fragment.kept, colors);
                }
                Merge::Test => {
                    let kept = fragment.kept & color.alpha_byte().greater(x.constant(painting.cutoff - 1));
                    if L::COUNT > 1 || lanes.mask_to_bits(kept) != 0 {
                        opaque.store_where(kept, colors);
                        if let Some((depth, rank)) = painting.depth {
                            canvas.depth.store(kept, depth.along(walk), x.invariant(rank), first + step % TILE);
                        }
                        all_kept |= lanes.mask_to_bits(kept) << step;
                    }
                }
            }
        });
        if merge == Merge::Test {
            patch.mask = all_kept;
        }
    }
}
