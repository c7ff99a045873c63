//! Mipmapped textures, laid out so that a bilinear sample is one read of sixteen bytes.
//!
//! A prepared texture is 20 words of header (width, height, sampler, level count, and each level's first word), then
//! its levels. A level of `w` by `h` texels is `h + 1` rows of `w + 2` pairs. The pair at row `r` and column `c` holds
//! the texels `(c - 1, r - 1)` and `(c - 1, r)` as `0xAARRGGBB`. Those outside the image follow the wrap modes.

mod depth;
mod filter;
mod prepare;

pub use depth::DepthTexture;
pub use filter::Lod;
pub(crate) use filter::{Filtering, Method, Taps};
pub use prepare::TextureSource;
pub(crate) use prepare::average;

use crate::Error;

/// The greatest width and height of a texture.
pub const MAX_TEXTURE_SIZE: u32 = 16384;

const HEADER_WORDS: usize = 20;
const FIRST_OFFSET: usize = 4;

/// What lies beyond a texture's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The texture again.
    #[default]
    Repeat,
    /// The texels of the edge.
    Clamp,
    /// The texture's mirror image.
    Mirror,
}

/// How to choose between neighbouring texels, or neighbouring mip levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    /// Take the nearest.
    Nearest,
    /// Blend them.
    #[default]
    Linear,
}

/// How a texture is read. The default repeats and is trilinear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// To the left and right.
    pub wrap_u: Wrap,
    /// Above and below.
    pub wrap_v: Wrap,
    /// Where a texel is larger than a pixel.
    pub mag: Filter,
    /// Where it is smaller.
    pub min: Filter,
    /// Between mip levels; `None` for a texture without them.
    pub mip: Option<Filter>,
}

impl Default for Sampler {
    fn default() -> Self {
        Self {
            wrap_u: Wrap::Repeat,
            wrap_v: Wrap::Repeat,
            mag: Filter::Linear,
            min: Filter::Linear,
            mip: Some(Filter::Linear),
        }
    }
}

impl Sampler {
    /// Four bits for each field, in order from the bottom.
    fn to_word(self) -> u32 {
        let mip = self.mip.map_or(0, |filter| filter as u32 + 1);
        self.wrap_u as u32 | (self.wrap_v as u32) << 4 | (self.mag as u32) << 8 | (self.min as u32) << 12 | mip << 16
    }

    fn from_word(word: u32) -> Option<Self> {
        let field = |index: u32| (word >> (4 * index) & 15) as usize;
        let wrap = |index: u32| [Wrap::Repeat, Wrap::Clamp, Wrap::Mirror].get(field(index)).copied();
        let filter = |index: u32| [Filter::Nearest, Filter::Linear].get(field(index)).copied();
        let mip = *[None, Some(Filter::Nearest), Some(Filter::Linear)].get(field(4))?;
        Some(Self { wrap_u: wrap(0)?, wrap_v: wrap(1)?, mag: filter(2)?, min: filter(3)?, mip })
    }
}

/// What decides a texture's layout.
#[derive(Clone, Copy, Debug)]
struct Shape {
    width: u32,
    height: u32,
    levels: u32,
    sampler: Sampler,
}

impl Shape {
    fn new(width: u32, height: u32, sampler: Sampler) -> Result<Self, Error> {
        Error::check_range("a texture's width", width.into(), MAX_TEXTURE_SIZE.into())?;
        Error::check_range("a texture's height", height.into(), MAX_TEXTURE_SIZE.into())?;
        Ok(Self { width, height, levels: sampler.mip.map_or(1, |_| width.max(height).ilog2() + 1), sampler })
    }

    #[inline(always)]
    fn size(&self, level: u32) -> [u32; 2] {
        [(self.width >> level).max(1), (self.height >> level).max(1)]
    }

    /// The header. The entry after the last level's is the texture's length.
    fn header(&self) -> [u32; HEADER_WORDS] {
        let mut header = [0; HEADER_WORDS];
        header[..=FIRST_OFFSET].copy_from_slice(&[
            self.width,
            self.height,
            self.sampler.to_word(),
            self.levels,
            HEADER_WORDS as u32,
        ]);
        for level in 0..self.levels {
            let ([width, height], at) = (self.size(level), FIRST_OFFSET + level as usize);
            header[at + 1] = header[at] + 2 * (width + 2) * (height + 1);
        }
        header
    }

    fn words(&self) -> usize {
        self.header()[FIRST_OFFSET + self.levels as usize] as usize
    }
}

/// An image with its sampler and mips, ready to draw with: a view of the words that [`TextureSource::prepare`] wrote.
///
/// Keep the words at a multiple of eight bytes: some RISC-V processors are very slow to read them otherwise.
#[derive(Clone, Copy)]
pub struct Texture<'a> {
    /// Starts with `shape.header()` and is `shape.words()` long.
    words: &'a [u32],
    shape: Shape,
}

impl<'a> Texture<'a> {
    /// Views words that were prepared earlier, in constant time.
    pub fn from_words(words: &'a [u32]) -> Result<Self, Error> {
        let damaged = Error::Invalid("the words are not those of a prepared texture");
        let header: &[u32; HEADER_WORDS] = words.first_chunk().ok_or(damaged)?;
        let shape = Shape::new(header[0], header[1], Sampler::from_word(header[2]).ok_or(damaged)?)?;
        let words = words.get(..shape.words()).filter(|_| *header == shape.header()).ok_or(damaged)?;
        Ok(Self { words, shape })
    }

    /// The words to store or send.
    pub fn words(&self) -> &'a [u32] {
        self.words
    }

    /// How it is read.
    #[inline]
    pub fn sampler(&self) -> Sampler {
        self.shape.sampler
    }

    /// How many mip levels it has, the full image included.
    pub fn levels(&self) -> u32 {
        self.shape.levels
    }

    /// A level's width and height. Level 0 is the full image.
    #[inline]
    pub fn size(&self, level: u32) -> [u32; 2] {
        self.shape.size(level.min(31))
    }

    /// One texel's red, green, blue and alpha. Panics if there is no such texel.
    pub fn texel(&self, level: u32, x: u32, y: u32) -> [u8; 4] {
        let [width, height] = self.size(level);
        assert!(level < self.levels() && x < width && y < height, "no such texel");
        let word = self.words[FIRST_OFFSET + level as usize] + 2 * (y * (width + 2) + x + 1) + 1;
        self.words[word as usize].rotate_left(8).to_be_bytes()
    }
}

impl core::fmt::Debug for Texture<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_tuple("Texture").field(&self.shape).finish()
    }
}
