//! A picture in memory.

use core::convert::Infallible;

use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::{Dimensions, DrawTarget, IntoStorage, OriginDimensions, Pixel, Size};
use embedded_graphics::primitives::Rectangle;

use crate::Error;

/// The greatest width and height of a picture.
pub const MAX_PICTURE_SIZE: u32 = 16384;

pub(crate) fn check_picture_size(width: u32, height: u32) -> Result<(), Error> {
    Error::check_range("the picture's width", width.into(), MAX_PICTURE_SIZE.into())?;
    Error::check_range("the picture's height", height.into(), MAX_PICTURE_SIZE.into())
}

/// A linear framebuffer of `0xAARRGGBB` words with premultiplied alpha, top row first.
///
/// It is also an embedded-graphics [`DrawTarget`], which ignores pixels outside it.
///
/// ```
/// use embedded_graphics::{pixelcolor::Rgb888, prelude::*};
/// use smalti_render::Surface;
///
/// let mut pixels = [0; 4 * 2];
/// let mut surface = Surface::new(&mut pixels, 4, 2, 4)?;
/// Pixel(Point::new(3, 1), Rgb888::RED).draw(&mut surface);
/// assert_eq!(surface.row(1), [0, 0, 0, 0xffff_0000]);
/// # Ok::<(), smalti_render::Error>(())
/// ```
#[derive(Debug)]
pub struct Surface<'a> {
    pub(crate) pixels: &'a mut [u32],
    width: u32,
    height: u32,
    pub(crate) stride: usize,
}

impl<'a> Surface<'a> {
    /// A picture whose rows start `stride` words apart.
    pub fn new(pixels: &'a mut [u32], width: u32, height: u32, stride: u32) -> Result<Self, Error> {
        check_picture_size(width, height)?;
        if stride < width {
            return Err(Error::Invalid("the picture's stride is less than its width"));
        }
        Error::check_range("the picture's stride", stride.into(), 4 * u64::from(MAX_PICTURE_SIZE))?;
        let stride = stride as usize;
        let needed = stride * (height as usize - 1) + width as usize;
        Error::check_words("the picture", needed, pixels)?;
        Ok(Self { pixels, width, height, stride })
    }

    /// The width in pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The height in pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// One row. Panics if there is no such row.
    pub fn row(&self, y: u32) -> &[u32] {
        &self.pixels[y as usize * self.stride..][..self.width as usize]
    }

    /// One row, to change. Panics if there is no such row.
    pub fn row_mut(&mut self, y: u32) -> &mut [u32] {
        &mut self.pixels[y as usize * self.stride..][..self.width as usize]
    }

    /// zlib's CRC-32 of the red, green and blue bytes, top row first.
    pub fn checksum(&self) -> u32 {
        const BATCH: usize = 512;
        let mut hasher = crc32fast::Hasher::new();
        // Three words hold four pixels: whole words cost an emulator a quarter of the stores.
        let mut packed = [[0u32; 3]; BATCH / 4];
        for batch in (0..self.height).flat_map(|y| self.row(y).chunks(BATCH)) {
            let (fours, rest) = batch.as_chunks::<4>();
            for (four, words) in fours.iter().zip(&mut packed) {
                let [a, b, c, d] = four.map(|pixel| (pixel & 0xff) << 16 | (pixel & 0xff00) | (pixel >> 16 & 0xff));
                *words = [a | b << 24, b >> 8 | c << 16, c >> 16 | d << 8].map(u32::to_le);
            }
            hasher.update(bytemuck::cast_slice(&packed[..fours.len()]));
            for pixel in rest {
                hasher.update(&pixel.to_be_bytes()[1..]);
            }
        }
        hasher.finalize()
    }
}

fn opaque(color: Rgb888) -> u32 {
    0xff00_0000 | color.into_storage()
}

impl OriginDimensions for Surface<'_> {
    fn size(&self) -> Size {
        Size::new(self.width, self.height)
    }
}

impl DrawTarget for Surface<'_> {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, pixels: I) -> Result<(), Infallible> {
        for Pixel(point, color) in pixels {
            if (point.x as u32) < self.width && (point.y as u32) < self.height {
                self.row_mut(point.y as u32)[point.x as usize] = opaque(color);
            }
        }
        Ok(())
    }

    fn fill_solid(&mut self, area: &Rectangle, color: Rgb888) -> Result<(), Infallible> {
        let area = area.intersection(&self.bounding_box());
        for y in area.rows().filter(|_| !area.is_zero_sized()) {
            self.row_mut(y as u32)[area.top_left.x as usize..][..area.size.width as usize].fill(opaque(color));
        }
        Ok(())
    }
}
