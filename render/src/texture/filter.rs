//! Reading texels. Coordinates here are unsigned 32-bit fractions of the texture, so none can fall outside it.
#![allow(unsafe_code, reason = "texel indices are in range by construction")]

use super::{FIRST_OFFSET, Filter, Texture, Wrap};
use crate::lanes::{Int, Lanes};
use crate::shader::{Color, Fixed};

/// A level of detail: 0 for the full image, 1 for the first mip, and so on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lod(pub(crate) i32);

impl Lod {
    /// The full image, read with the magnifying filter.
    pub const FULL: Self = Self(0);

    /// A level, to within 1/256.
    pub const fn new(level: f32) -> Self {
        Self((level * 256.0) as i32)
    }
}

/// One of a texture's levels.
#[derive(Clone, Copy)]
struct Level {
    first_pair: i32,
    width: u32,
    height: u32,
}

/// A place in a level: a pair with another after it, and the weights of what lies to its right and below.
#[derive(Clone, Copy)]
struct Tap<L: Lanes> {
    pair: L::Int,
    across: L::Int,
    down: L::Int,
}

impl Level {
    /// `centring` is 128 to find the four texel centres around a point, and 256 to find the texel that it is in.
    #[inline(always)]
    fn tap<L: Lanes>(&self, [u, v]: [Int<L>; 2], centring: i32) -> Tap<L> {
        let x = u.mul_high(u.invariant((self.width << 8) as i32)) + centring;
        let y = v.mul_high(v.invariant((self.height << 8) as i32)) + centring;
        // The row is at most `height`, and the column at most `width`.
        let pair =
            ((y >> 8) * y.invariant(self.width as i32 + 2) + (x >> 8)).plus_invariant(x.constant(self.first_pair));
        Tap { pair: pair.raw, across: (x & 255).raw, down: (y & 255).raw }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Method {
    pub is_linear: bool,
    pub has_two_levels: bool,
}

impl Method {
    pub const NEAREST: Self = Self { is_linear: false, has_two_levels: false };
    pub const NEAREST_OF_TWO: Self = Self { is_linear: false, has_two_levels: true };
    pub const BILINEAR: Self = Self { is_linear: true, has_two_levels: false };
    pub const TRILINEAR: Self = Self { is_linear: true, has_two_levels: true };
}

/// How to read a texture at one level of detail.
#[derive(Clone, Copy)]
pub(crate) struct Filtering<'a> {
    pub method: Method,
    /// Holds both levels.
    words: &'a [u32],
    fine: Level,
    coarse: Level,
    coarse_weight: i32,
}

/// Texels that are about to be read. Finding them well before reading them hides the wait for memory.
#[derive(Clone, Copy)]
pub(crate) struct Taps<'a, L: Lanes> {
    fine: Tap<L>,
    coarse: Tap<L>,
    words: &'a [u32],
    coarse_weight: i32,
    method: Method,
}

impl<'a> Filtering<'a> {
    /// Whether the texels are too many to be in the cache already.
    #[inline(always)]
    pub fn is_large(&self) -> bool {
        self.fine.width * self.fine.height > 256 * 256
    }

    #[inline(always)]
    pub fn locate<L: Lanes>(&self, method: Method, fractions: [Int<L>; 2]) -> Taps<'a, L> {
        let centring = if method.is_linear { 128 } else { 256 };
        let fine = self.fine.tap(fractions, centring);
        let coarse = if method.has_two_levels { self.coarse.tap(fractions, centring) } else { fine };
        Taps { fine, coarse, words: self.words, coarse_weight: self.coarse_weight, method }
    }
}

impl<L: Lanes> Taps<'_, L> {
    #[inline(always)]
    pub fn prefetch(&self, lanes: L) {
        lanes.prefetch(self.words, &self.fine.pair);
        if self.method.has_two_levels {
            lanes.prefetch(self.words, &self.coarse.pair);
        }
    }

    /// With `wanted`, gives up early if no texel of those lanes has one of those bits.
    #[inline(always)]
    pub fn read(&self, lanes: L, wanted: Option<(L::Mask, u32)>) -> Option<Color<L>> {
        let (words, fine, coarse, weight) = (self.words, &self.fine, &self.coarse, lanes.splat(self.coarse_weight));
        if !self.method.is_linear {
            let mut raw = self.nearest(lanes, fine);
            if self.method.has_two_levels {
                raw = lanes.lerp(raw, self.nearest(lanes, coarse), weight);
            }
            return Some(Color { lanes, raw });
        }
        // SAFETY: a tap's pair and the next are within its level, which is within `words`.
        let first = unsafe { lanes.footprint(words, &fine.pair) };
        if !self.method.has_two_levels {
            if let Some((mask, bits)) = wanted
                && lanes.mask_to_bits(mask & lanes.has_bits(first, bits)) == 0
            {
                return None;
            }
            return Some(Color { lanes, raw: lanes.bilinear(first, fine.across, fine.down) });
        }
        // SAFETY: likewise.
        let second = unsafe { lanes.footprint(words, &coarse.pair) };
        if let Some((mask, bits)) = wanted
            && lanes.mask_to_bits(mask & (lanes.has_bits(first, bits) | lanes.has_bits(second, bits))) == 0
        {
            return None;
        }
        let (fine, coarse) =
            (lanes.bilinear(first, fine.across, fine.down), lanes.bilinear(second, coarse.across, coarse.down));
        Some(Color { lanes, raw: lanes.lerp(fine, coarse, weight) })
    }

    #[inline(always)]
    fn nearest(&self, lanes: L, tap: &Tap<L>) -> L::Rgba {
        // SAFETY: a tap's pair and the next are within its level, which is within `words`.
        lanes.unpack(unsafe { lanes.top_left(self.words, &tap.pair) })
    }
}

impl Wrap {
    /// Brings a coordinate with `bits` fractional bits (1 to 30) into the texture, as a fraction.
    #[inline(always)]
    pub(crate) fn fraction<L: Lanes>(self, coordinate: Int<L>, bits: u32) -> Int<L> {
        let inside = match self {
            Self::Repeat => coordinate,
            Self::Clamp => coordinate.saturate((1 << bits) - 1),
            Self::Mirror => (coordinate.constant(-1) - coordinate)
                .or_else((coordinate & (1 << bits)).greater(coordinate.constant(0)), coordinate),
        };
        inside << (32 - bits)
    }
}

impl<'a> Texture<'a> {
    /// Reads the texture at coordinates that the shader worked out itself, as for a colour ramp.
    ///
    /// For the texture that a mesh's coordinates map, [`Fragment::texel`](crate::shader::Fragment::texel) is faster.
    #[inline(always)]
    pub fn sample<L: Lanes>(&self, u: Fixed<L>, v: Fixed<L>, lod: Lod) -> Color<L> {
        let (sampler, filtering) = (self.sampler(), self.filtering(lod));
        let fractions = [sampler.wrap_u.fraction(u.0, 16), sampler.wrap_v.fraction(v.0, 16)];
        filtering.locate(filtering.method, fractions).read(u.0.lanes, None).expect("nothing was to be skipped")
    }

    /// Whether the level of detail makes any difference.
    #[inline(always)]
    pub(crate) fn needs_lod(&self) -> bool {
        self.shape.levels > 1 || self.shape.sampler.mag != self.shape.sampler.min
    }

    #[inline(always)]
    pub(crate) fn filtering(&self, Lod(lod): Lod) -> Filtering<'a> {
        let sampler = &self.shape.sampler;
        let filter = if lod > 0 { sampler.min } else { sampler.mag };
        let last = self.shape.levels - 1;
        let lod = lod.clamp(0, last as i32 * 256);
        // A second level with less than a tenth of the weight is not worth reading.
        let is_whole = (sampler.mip == Some(Filter::Nearest)) | ((lod + 25) & 255 <= 50);
        let lod = if is_whole { (lod + 127) & !255 } else { lod };
        let (level, coarse_weight) = (lod as u32 >> 8, lod & 255);
        let method = Method { is_linear: filter == Filter::Linear, has_two_levels: coarse_weight != 0 };
        let (fine, coarse) = (self.level(level), self.level(level + u32::from(method.has_two_levels)));
        Filtering { method, words: self.words, fine, coarse, coarse_weight }
    }

    /// `level` is one that the texture has.
    #[inline(always)]
    fn level(&self, level: u32) -> Level {
        let [width, height] = self.shape.size(level);
        Level { first_pair: (self.words[FIRST_OFFSET + level as usize] / 2) as i32, width, height }
    }
}

/// Reads the pixel at a column and a row, each first limited to the picture.
#[inline(always)]
pub(super) fn pixel_at<L: Lanes>(surface: &crate::Surface<'_>, x: Int<L>, y: Int<L>) -> Int<L> {
    let (x, y) = (x.saturate(surface.width() as i32 - 1), y.saturate(surface.height() as i32 - 1));
    // SAFETY: a surface holds all its rows, and its constructor keeps their indices within 31 bits.
    x.with(unsafe { x.lanes.gather(surface.pixels, (y * surface.stride as i32 + x).raw) })
}
