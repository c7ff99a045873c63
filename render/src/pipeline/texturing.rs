//! Reading a batch's texels. No shader is involved, so this is compiled once for each back end.
//!
//! Vector lanes have one loop for coordinates, one to locate texels and one to read them: a block's work would otherwise
//! be a single chain with a division and a cache miss in it. A single lane has a loop for each case, short enough to keep
//! its state in registers.

use heapless::Vec;

use super::TILE;
use super::batch::{BATCH_PIXELS, Footing, Patch, Texels, for_each_group};
use super::interpolate::Walk;
use super::mapping::Mapping;
use crate::lanes::{Int, Kernel, Lanes};
use crate::texture::{Filtering, Method, Taps};
use crate::{Lod, Texture};

/// How many blocks vector lanes locate ahead.
const LOOK_AHEAD: usize = 16;

/// What stays the same across one triangle.
#[derive(Clone, Copy)]
pub(super) struct Texturing<'a> {
    pub texture: &'a Texture<'a>,
    pub mapping: Mapping,
    pub footing: Footing,
    pub is_perspective: bool,
    /// A pixel whose texels have none of these bits is dropped from its patch; 0 to keep all.
    pub visible_bits: u32,
}

/// The choices that a single lane's loop is compiled for.
#[derive(Clone, Copy)]
struct Case {
    is_perspective: bool,
    skips: bool,
    wraps: bool,
}

struct Rows<'a, const PERSPECTIVE: bool, const SKIPS: bool, const WRAPS: bool>(
    &'a Texturing<'a>,
    &'a mut [Patch],
    &'a mut Texels,
);

impl<const PERSPECTIVE: bool, const SKIPS: bool, const WRAPS: bool> Kernel for Rows<'_, PERSPECTIVE, SKIPS, WRAPS> {
    type Output = ();
    const CODE_BYTES: usize = 4096;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self(&texturing, patches, texels) = self;
        let case = Case { is_perspective: PERSPECTIVE, skips: SKIPS, wraps: WRAPS };
        for alike in patches.chunk_by_mut(|one, other| one.lod == other.lod) {
            let filtering = &texturing.texture.filtering(Lod(alike[0].lod));
            match filtering.method {
                _ if WRAPS => texturing.read_rows(lanes, case, filtering, filtering.method, alike, texels),
                Method::TRILINEAR => texturing.read_rows(lanes, case, filtering, Method::TRILINEAR, alike, texels),
                Method::BILINEAR => texturing.read_rows(lanes, case, filtering, Method::BILINEAR, alike, texels),
                Method::NEAREST => texturing.read_rows(lanes, case, filtering, Method::NEAREST, alike, texels),
                Method::NEAREST_OF_TWO => {
                    texturing.read_rows(lanes, case, filtering, Method::NEAREST_OF_TWO, alike, texels)
                }
            }
        }
    }
}

struct Blocks<'a>(&'a Texturing<'a>, &'a mut [Patch], &'a mut Texels);

impl Kernel for Blocks<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self(&texturing, patches, texels) = self;
        texturing.read_blocks(lanes, patches, texels);
    }
}

impl Texturing<'_> {
    #[inline(always)]
    pub fn read<L: Lanes>(&self, lanes: L, patches: &mut [Patch], texels: &mut Texels) {
        if const { L::COUNT > 1 } {
            return lanes.call(Blocks(self, patches, texels));
        }
        match (self.mapping.wrapping.is_some(), self.is_perspective, self.visible_bits != 0) {
            (false, false, false) => lanes.call(Rows::<false, false, false>(self, patches, texels)),
            (false, false, true) => lanes.call(Rows::<false, true, false>(self, patches, texels)),
            (false, true, false) => lanes.call(Rows::<true, false, false>(self, patches, texels)),
            (false, true, true) => lanes.call(Rows::<true, true, false>(self, patches, texels)),
            (true, false, _) => lanes.call(Rows::<false, false, true>(self, patches, texels)),
            (true, true, _) => lanes.call(Rows::<true, false, true>(self, patches, texels)),
        }
    }

    /// Where pixels are in the texture, as fractions.
    #[inline(always)]
    fn place<L: Lanes>(&self, case: Case, walk: Walk<L>) -> [Int<L>; 2] {
        let [mut u, mut v] = self.mapping.coordinates(&self.footing.spot(walk, case.is_perspective));
        if let (true, Some(([wrap_u, wrap_v], bits))) = (case.wraps, self.mapping.wrapping) {
            (u, v) = (wrap_u.fraction(u, bits), wrap_v.fraction(v, bits));
        }
        [u, v]
    }

    #[inline(always)]
    fn read_rows<L: Lanes>(
        &self,
        lanes: L,
        case: Case,
        filtering: &Filtering<'_>,
        method: Method,
        patches: &mut [Patch],
        texels: &mut Texels,
    ) {
        for patch in patches {
            let start = self.footing.offset(lanes, patch.x.into(), patch.y.into());
            let texels = &mut texels[usize::from(patch.slot) % BATCH_PIXELS..][..TILE];
            let mut skipped = 0;
            for_each_group!(lanes: L, patch.mask, |step, covered| {
                let walk = Walk { start, steps: Int::splat(lanes, step as i32) };
                let taps = filtering.locate(method, self.place(case, walk));
                match taps.read(lanes, case.skips.then_some((covered, self.visible_bits))) {
                    Some(texel) => texel.pixel().store(&mut texels[step % TILE..]),
                    None => skipped |= 1 << step,
                }
            });
            if case.skips {
                patch.mask &= !skipped;
            }
        }
    }

    #[inline(always)]
    fn read_blocks<L: Lanes>(&self, lanes: L, patches: &mut [Patch], texels: &mut Texels) {
        let case = Case { is_perspective: self.is_perspective, skips: self.visible_bits != 0, wraps: true };
        for patches in patches.chunks_mut(LOOK_AHEAD) {
            let mut places: Vec<[Int<L>; 2], LOOK_AHEAD> = Vec::new();
            for patch in &*patches {
                let start = self.footing.offset(lanes, patch.x.into(), patch.y.into());
                push(&mut places, self.place(case, Walk { start, steps: Int::splat(lanes, 0) }));
            }
            let mut located: Vec<Taps<'_, L>, LOOK_AHEAD> = Vec::new();
            for alike in patches.chunk_by(|one, other| one.lod == other.lod) {
                let filtering = &self.texture.filtering(Lod(alike[0].lod));
                for &place in &places[located.len()..][..alike.len()] {
                    push(&mut located, filtering.locate(filtering.method, place));
                    if let Some(taps) = located.last().filter(|_| filtering.is_large()) {
                        taps.prefetch(lanes);
                    }
                }
            }
            for (patch, taps) in patches.iter_mut().zip(&located) {
                match taps.read(lanes, case.skips.then_some((lanes.mask_of_bits(patch.mask), self.visible_bits))) {
                    Some(texel) => texel.pixel().store(&mut texels[usize::from(patch.slot) % BATCH_PIXELS..]),
                    None => patch.mask = 0,
                }
            }
        }
    }
}

/// With the test, the compiler never has to hand `item` back, and stores its vectors whole.
#[inline(always)]
fn push<T>(list: &mut Vec<T, LOOK_AHEAD>, item: T) {
    if !list.is_full() {
        _ = list.push(item);
    }
}
