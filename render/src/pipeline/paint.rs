//! Running a shader's fragment stage over a batch, and putting its colours on the canvas.

use core::marker::PhantomData;

use super::batch::{BATCH_PIXELS, Footing, Patch, Texels, for_each_group};
use super::canvas::{Canvas, block_at};
use super::interpolate::{Attribute, Plane, Spot};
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
    /// Those of larger shaders span pages anyway.
    const IS_HOT: bool = <S::Varyings<Scalar> as Varyings<Scalar>>::COUNT <= 1;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self(shader, PaintJob { painting, varyings, patches, texels, canvas }) = self;
        let mut painter = Painter { lanes, shader, painting, varyings, patches, texels, canvas };
        // A single lane has a loop for each common case. Vectors share a branch among many pixels, and have only two.
        let Painting { variation, merge, .. } = *painter.painting;
        let is_light = const { <S::Varyings<L>>::COUNT <= 4 && !S::DISCARDS };
        if const { L::COUNT == 1 && !S::DISCARDS } && merge == Merge::Replace {
            painter.paint_merging(Merge::Replace);
        } else if const { L::COUNT == 1 } && is_light && merge == Merge::Blend {
            painter.paint_merging(Merge::Blend);
        } else if const { L::COUNT == 1 } && is_light {
            painter.paint_merging(Merge::Test);
        } else if variation == Variation::None {
            painter.paint(Variation::None, merge);
        } else {
            painter.paint(variation, merge);
        }
    }
}

struct Painter<'a, L, S> {
    lanes: L,
    shader: &'a S,
    painting: &'a Painting,
    varyings: &'a [Attribute],
    patches: &'a mut [Patch],
    texels: &'a Texels,
    canvas: &'a mut Canvas,
}

impl<L: Lanes, S: Shader> Painter<'_, L, S> {
    #[inline(always)]
    fn paint_merging(&mut self, merge: Merge) {
        match self.painting.variation {
            Variation::None => self.paint(Variation::None, merge),
            Variation::Affine => self.paint(Variation::Affine, merge),
            Variation::Perspective => self.paint(Variation::Perspective, merge),
        }
    }

    #[inline(always)]
    fn paint(&mut self, variation: Variation, merge: Merge) {
        let (lanes, painting) = (self.lanes, *self.painting);
        let attributes = <S::Varyings<L>>::set_up(&self.varyings[..<S::Varyings<L>>::COUNT], 0);
        paint_patches(
            lanes,
            self.shader,
            &Painting { variation, merge, ..painting },
            &attributes,
            self.patches,
            self.texels,
            self.canvas,
        );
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
        let ([x, y], slot) = (footing.offset(lanes, patch.x.into(), patch.y.into()), usize::from(patch.slot));
        let (first, mut all_kept) = (block_at::<L>(patch.x.into(), patch.y.into()), 0);
        for_each_group!(lanes: L, patch.mask, |step, covered| {
            let (offset, at) = ([x + step as i32, y], (first + step) & (super::canvas::PIXELS - L::COUNT));
            let spot = if variation == Variation::None { Spot::Anywhere(lanes) } else { footing.spot(offset, variation == Variation::Perspective) };
            let texel = Int::load(lanes, &texels[(slot + step) % BATCH_PIXELS..]);
            let pixel = [offset[0] + (footing.origin[0] + corner[0]), offset[1] + (footing.origin[1] + corner[1])];
            let mut fragment = Fragment { texel, lod: Lod(patch.lod), pixel, is_front, kept: covered, shader: PhantomData };
            let color = shader.fragment(<S::Varyings<L>>::evaluate(attributes, &spot), &mut fragment);
            let opaque = color.pixel() | 0xff << 24;
            match merge {
                Merge::Replace => opaque.store_where(covered, &mut canvas.color[at..]),
                Merge::Blend => {
                    let under = Color::of_pixel(Int::load(lanes, &canvas.color[at..]));
                    color.over(under).pixel().store_where(fragment.kept, &mut canvas.color[at..]);
                }
                Merge::Test => {
                    let kept = fragment.kept & color.alpha_byte().greater(x.constant(painting.cutoff - 1));
                    if L::COUNT > 1 || lanes.mask_to_bits(kept) != 0 {
                        opaque.store_where(kept, &mut canvas.color[at..]);
                        if let Some((depth, rank)) = painting.depth {
                            canvas.depth.store(kept, depth.at(offset), x.constant(rank), at);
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
