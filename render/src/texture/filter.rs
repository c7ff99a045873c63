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

/// `words` holds at least `height + 1` rows of `width + 2` pairs.
#[derive(Clone, Copy)]
struct Level<'a> {
    words: &'a [u32],
    width: u32,
    height: u32,
}

impl Level<'_> {
    #[inline(always)]
    fn nearest<L: Lanes>(&self, [u, v]: [Int<L>; 2]) -> L::Rgba {
        let pair = v.mul_high(self.height) * (self.width as i32 + 2) + u.mul_high(self.width);
        // SAFETY: the row is below `height` and the column below `width`; this reads the second half of the next pair.
        u.lanes.unpack(unsafe { u.lanes.gather(self.words, ((pair << 1) + 3).raw) })
    }

    #[inline(always)]
    fn bilinear<L: Lanes>(&self, [u, v]: [Int<L>; 2]) -> L::Rgba {
        // Half a texel back to texel centres, and one on for the border.
        let (x, y) = (u.mul_high(self.width << 8) + 128, v.mul_high(self.height << 8) + 128);
        let pair = (y >> 8) * (self.width as i32 + 2) + (x >> 8);
        // SAFETY: the row is at most `height` and the column at most `width`, which has a pair after it.
        unsafe { u.lanes.bilinear(self.words, pair.raw, (x & 255).raw, (y & 255).raw) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    Nearest,
    Bilinear,
    NearestOfTwoLevels,
    Trilinear,
}

/// How to read a texture at one level of detail.
#[derive(Clone, Copy)]
pub(crate) struct Filtering<'a> {
    pub method: Method,
    fine: Level<'a>,
    coarse: Level<'a>,
    coarse_weight: i32,
}

impl Filtering<'_> {
    #[inline(always)]
    pub fn sample<L: Lanes>(&self, method: Method, fractions: [Int<L>; 2]) -> Color<L> {
        let lanes = fractions[0].lanes;
        let weight = lanes.splat(self.coarse_weight);
        let raw = if matches!(method, Method::Bilinear | Method::Trilinear) {
            let fine = self.fine.bilinear(fractions);
            if method == Method::Trilinear { lanes.lerp(fine, self.coarse.bilinear(fractions), weight) } else { fine }
        } else {
            let fine = self.fine.nearest(fractions);
            if method == Method::Nearest { fine } else { lanes.lerp(fine, self.coarse.nearest(fractions), weight) }
        };
        Color { lanes, raw }
    }
}

impl Wrap {
    /// Brings a coordinate with `bits` fractional bits (1 to 30) into the texture, as a fraction.
    #[inline(always)]
    pub(crate) fn fraction<L: Lanes>(self, coordinate: Int<L>, bits: u32) -> Int<L> {
        let inside = match self {
            Self::Repeat => coordinate,
            Self::Clamp => coordinate.max(coordinate.constant(0)).min(coordinate.constant((1 << bits) - 1)),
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
        filtering.sample(filtering.method, [sampler.wrap_u.fraction(u.0, 16), sampler.wrap_v.fraction(v.0, 16)])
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
        let lod = if sampler.mip == Some(Filter::Nearest) { (lod + 127) & !255 } else { lod };
        let (level, coarse_weight) = (lod as u32 >> 8, lod & 255);
        let method = match (filter, coarse_weight) {
            (Filter::Nearest, 0) => Method::Nearest,
            (Filter::Linear, 0) => Method::Bilinear,
            (Filter::Nearest, _) => Method::NearestOfTwoLevels,
            (Filter::Linear, _) => Method::Trilinear,
        };
        Filtering {
            method,
            fine: self.level(level),
            coarse: self.level(level + u32::from(coarse_weight != 0)),
            coarse_weight,
        }
    }

    /// `level` is one that the texture has.
    #[inline(always)]
    fn level(&self, level: u32) -> Level<'a> {
        let [width, height] = self.shape.size(level);
        Level { words: &self.words[self.words[FIRST_OFFSET + level as usize] as usize..], width, height }
    }
}

/// Reads the pixel at a column and a row, each first limited to the picture.
#[inline(always)]
pub(super) fn pixel_at<L: Lanes>(surface: &crate::Surface<'_>, x: Int<L>, y: Int<L>) -> Int<L> {
    let (x, y) = (x.saturate(surface.width() as i32 - 1), y.saturate(surface.height() as i32 - 1));
    // SAFETY: a surface holds all its rows, and its constructor keeps their indices within 31 bits.
    x.with(unsafe { x.lanes.gather(surface.pixels, (y * surface.stride as i32 + x).raw) })
}
