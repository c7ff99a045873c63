//! From an image to a prepared texture.

use super::{FIRST_OFFSET, HEADER_WORDS, Sampler, Shape, Texture, Wrap};
use crate::shader::pack_color;
use crate::{Error, Surface};

/// An image of any size up to [`MAX_TEXTURE_SIZE`](crate::MAX_TEXTURE_SIZE), and how to read it.
///
/// ```
/// use smalti_render::{Sampler, TextureSource};
///
/// let source = TextureSource { width: 2, height: 1, pixels: &[255, 0, 0, 255, 0, 0, 255, 255], sampler: Sampler::default() };
/// let mut words = vec![0; source.words_needed()];
/// let texture = source.prepare(&mut words)?;
/// assert_eq!(texture.texel(1, 0, 0), [128, 0, 128, 255]);
/// # Ok::<(), smalti_render::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct TextureSource<'a> {
    /// Texels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// Red, green, blue and alpha bytes, not premultiplied, top row first.
    pub pixels: &'a [u8],
    /// Wraps and filters.
    pub sampler: Sampler,
}

impl TextureSource<'_> {
    /// How many words the texture takes: about 2 a texel, or 2.7 with mips. Zero for a size that would be refused.
    pub fn words_needed(&self) -> usize {
        Shape::new(self.width, self.height, self.sampler).map_or(0, |shape| shape.words())
    }

    /// Writes the texture at the start of `out`. Each mip averages 2 by 2 texels of the level before.
    pub fn prepare<'o>(&self, out: &'o mut [u32]) -> Result<Texture<'o>, Error> {
        let shape = Shape::new(self.width, self.height, self.sampler)?;
        let row_bytes = 4 * self.width as usize;
        if self.pixels.len() != row_bytes * self.height as usize {
            return Err(Error::Invalid("a texture's pixels are not four bytes for each texel"));
        }
        let rows =
            self.pixels.chunks_exact(row_bytes).map(|row| row.as_chunks().0.iter().map(|&texel| pack_color(texel)));
        write_texture(shape, rows, out)
    }
}

impl Surface<'_> {
    /// How many words [`to_texture`](Self::to_texture) takes.
    pub fn texture_words(&self, sampler: Sampler) -> usize {
        TextureSource { width: self.width(), height: self.height(), pixels: &[], sampler }.words_needed()
    }

    /// Copies the picture into a texture at the start of `out`, for a later frame to draw with.
    pub fn to_texture<'o>(&self, sampler: Sampler, out: &'o mut [u32]) -> Result<Texture<'o>, Error> {
        let rows = (0..self.height()).map(|y| self.row(y).iter().copied());
        write_texture(Shape::new(self.width(), self.height(), sampler)?, rows, out)
    }
}

fn write_texture<'o>(
    shape: Shape,
    rows: impl Iterator<Item = impl Iterator<Item = u32>>,
    out: &'o mut [u32],
) -> Result<Texture<'o>, Error> {
    Error::check_words("a texture", shape.words(), out)?;
    let header = shape.header();
    out[..HEADER_WORDS].copy_from_slice(&header);
    let start = |level: u32| header[FIRST_OFFSET + level as usize] as usize;
    write_level(&shape, 0, rows, &mut out[start(0)..start(1)]);
    for level in 1..shape.levels {
        let (finer, coarser) = out[..start(level + 1)].split_at_mut(start(level));
        let finer: &[[u32; 2]] = finer[start(level - 1)..].as_chunks().0;
        // Odd rows of pairs hold texel rows 0 and 1, 2 and 3, and so on. Beside a lone texel the border repeats it.
        let pair_rows = finer.chunks_exact(shape.size(level - 1)[0] as usize + 2).skip(1).step_by(2);
        let rows = pair_rows.map(|row| row[1..].as_chunks().0.iter().map(|&[[a, b], [c, d]]| average([a, b, c, d])));
        write_level(&shape, level, rows, coarser);
    }
    Texture::from_words(out)
}

/// The rounded mean of four pixels, channel by channel.
#[inline(always)]
pub(crate) fn average([a, b, c, d]: [u32; 4]) -> u32 {
    const EVEN: u32 = 0x00ff_00ff;
    let sum = |shift: u32| {
        (a >> shift & EVEN) + (b >> shift & EVEN) + (c >> shift & EVEN) + (d >> shift & EVEN) + 0x0002_0002
    };
    (sum(0) >> 2 & EVEN) | (sum(8) << 6 & !EVEN)
}

fn write_level(shape: &Shape, level: u32, rows: impl Iterator<Item = impl Iterator<Item = u32>>, out: &mut [u32]) {
    let [width, height] = shape.size(level).map(|size| size as usize);
    let (pairs, stride): (&mut [[u32; 2]], usize) = (out.as_chunks_mut().0, width + 2);
    for (y, texels) in rows.take(height).enumerate() {
        let (above, below) = pairs[y * stride..].split_at_mut(stride);
        for ((above, below), texel) in above[1..=width].iter_mut().zip(&mut below[1..=width]).zip(texels) {
            (above[1], below[0]) = (texel, texel);
        }
    }
    let beyond =
        |wrap: Wrap, first: usize, last: usize| if wrap == Wrap::Repeat { (last, first) } else { (first, last) };
    let (over, under) = beyond(shape.sampler.wrap_v, 0, height - 1);
    for column in 1..=width {
        pairs[column][0] = pairs[over * stride + column][1];
        pairs[height * stride + column][1] = pairs[under * stride + column][1];
    }
    let (before, after) = beyond(shape.sampler.wrap_u, 1, width);
    for row in pairs.chunks_exact_mut(stride) {
        (row[0], row[width + 1]) = (row[before], row[after]);
    }
}
