//! Running the fragment stage for one block of lanes, and putting its colours on the canvas.

use core::marker::PhantomData;

use super::canvas::{Canvas, block_at};
use super::raster::Stamp;
use super::run::{Class, Run};
use crate::lanes::{Int, Lanes};
use crate::shader::{Color, Fragment, Shader};
use crate::texture::Taps;
use crate::{Alpha, Lod};

/// Some pixels of a stamp: a bit for each, from the one at `x` and `y`.
#[derive(Clone, Copy)]
pub(super) struct Patch {
    pub mask: u64,
    pub x: i32,
    pub y: i32,
}

impl From<Stamp> for Patch {
    #[inline(always)]
    fn from(stamp: Stamp) -> Self {
        Self { mask: stamp.mask, x: stamp.x.into(), y: stamp.y.into() }
    }
}

impl Patch {
    /// The patch itself for vector lanes, and each of its pixels for a single one.
    #[inline(always)]
    pub fn blocks<L: Lanes>(mut self) -> impl Iterator<Item = Self> {
        core::iter::from_fn(move || {
            while self.mask != 0 {
                let block = self;
                (self.x, self.mask) = (self.x + 1, if L::COUNT == 1 { self.mask >> 1 } else { 0 });
                if L::COUNT > 1 {
                    return Some(block);
                } else if block.mask & 1 != 0 {
                    return Some(Self { mask: 1, ..block });
                }
            }
            None
        })
    }
}

/// One block's fragments, interpolated but not yet shaded.
pub(super) struct Pending<'t, L: Lanes, S: Shader> {
    pub varyings: S::Varyings<L>,
    pub taps: Option<Taps<'t, L>>,
    /// Only for fragments that write their depth when they are merged.
    pub depth: Int<L>,
    pub order: i32,
    pub lod: Lod,
    pub is_front: bool,
    pub patch: Patch,
}

/// What becomes of a fragment that is shaded at once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Rule {
    pub blends: bool,
    pub writes_depth: bool,
}

pub(super) struct Merger<'m, L, S> {
    pub lanes: L,
    pub shader: &'m S,
    pub rule: Rule,
    /// The least alpha that has an effect.
    cutoff: i32,
    /// A texel with none of these bits has less than that.
    visible_bits: u32,
    /// The tile's top left pixel.
    corner: [i32; 2],
    /// Whether kept pixels are marked as settled.
    pub settles: bool,
}

impl<'m, L: Lanes, S: Shader> Merger<'m, L, S> {
    #[inline(always)]
    pub fn new(lanes: L, shader: &'m S, run: &Run<'_>, corner: [i32; 2]) -> Self {
        let state = &run.draw.state;
        let cutoff = match state.alpha {
            Alpha::Opaque => 0,
            Alpha::Mask(cutoff) => 256 - ((256.0 - cutoff * 255.0) as i32).clamp(0, 256),
            Alpha::Blend => 1,
        };
        let visible_bits = cutoff.min(128).checked_ilog2().map_or(0, |bit| u32::MAX << (24 + bit));
        let rule = Rule { blends: state.blends(), writes_depth: state.writes_depth() };
        Self { lanes, shader, rule, cutoff, visible_bits, corner, settles: run.class == Class::Discarding }
    }

    /// Returns the lanes that were kept and not blended. `rule` is `None` for deferred fragments.
    #[inline(always)]
    pub fn merge(&self, pending: &Pending<'_, L, S>, rule: Option<Rule>, canvas: &mut Canvas) -> u64 {
        let (lanes, [columns, rows], Patch { mask, x, y }) =
            (self.lanes, Int::block_offsets(self.lanes), pending.patch);
        let covered = lanes.mask_of_bits(mask);
        let texel = match &pending.taps {
            Some(taps) => {
                let may_skip = S::FADES_WITH_TEXEL && rule.is_some() && self.visible_bits != 0;
                let Some(texel) = taps.read(lanes, may_skip.then_some((covered, self.visible_bits))) else { return 0 };
                texel
            }
            None => Color::of_pixel(columns.constant(-1)),
        };
        let pixel = [columns + (x + self.corner[0]), rows + (y + self.corner[1])];
        let mut fragment =
            Fragment { texel, lod: pending.lod, pixel, is_front: pending.is_front, kept: covered, shader: PhantomData };
        let color = self.shader.fragment(pending.varyings, &mut fragment);

        let (at, opaque) = (block_at::<L>(x, y), color.pixel() | 0xff << 24);
        let Some(rule) = rule else {
            opaque.store_where(covered, &mut canvas.color[at..]);
            return 0;
        };
        if rule.blends {
            let under = Color::of_pixel(Int::load(lanes, &canvas.color[at..]));
            color.over(under).pixel().store_where(fragment.kept, &mut canvas.color[at..]);
            return 0;
        }
        let kept = fragment.kept & color.alpha_byte().greater(columns.constant(self.cutoff - 1));
        if L::COUNT == 1 && lanes.mask_to_bits(kept) == 0 {
            return 0;
        }
        opaque.store_where(kept, &mut canvas.color[at..]);
        if rule.writes_depth {
            pending.depth.store_where(kept, &mut canvas.depth[at..]);
            columns.constant(pending.order).store_where(kept, &mut canvas.order[at..]);
        }
        lanes.mask_to_bits(kept)
    }
}
