//! A framebuffer that the firmware set up.

use embedded_graphics::geometry::{Point, Size};
use embedded_graphics::primitives::Rectangle;

use super::{Display, DisplayError};

/// How a framebuffer stores a pixel, named as a little-endian number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PixelFormat {
    /// Bytes blue, green, red, and alpha or unused.
    Xrgb8888,
    /// Bytes red, green, blue, and alpha or unused.
    Xbgr8888,
    /// Bytes blue, green, red.
    Rgb888,
    /// Sixteen bits, red in the top five.
    Rgb565,
}

impl PixelFormat {
    /// The size of a pixel in bytes.
    pub fn bytes(self) -> usize {
        match self {
            Self::Xrgb8888 | Self::Xbgr8888 => 4,
            Self::Rgb888 => 3,
            Self::Rgb565 => 2,
        }
    }

    fn convert(self, from: &[u32], to: &mut [u8]) {
        match self {
            Self::Xrgb8888 => store(from, to, |pixel| pixel | 0xff00_0000),
            Self::Xbgr8888 => store(from, to, |pixel| pixel.swap_bytes() >> 8 | 0xff00_0000),
            Self::Rgb888 => store(from, to, |pixel| [pixel as u8, (pixel >> 8) as u8, (pixel >> 16) as u8]),
            Self::Rgb565 => {
                store(from, to, |pixel| (pixel >> 8 & 0xf800 | pixel >> 5 & 0x7e0 | pixel >> 3 & 0x1f) as u16)
            }
        }
    }
}

/// Writes whole pixels, since video memory is slow by the byte. A row that is not aligned for them is left alone.
fn store<T: bytemuck::Pod>(from: &[u32], to: &mut [u8], convert: impl Fn(u32) -> T) {
    let to: &mut [T] = bytemuck::try_cast_slice_mut(to).unwrap_or_default();
    to.iter_mut().zip(from).for_each(|(to, from)| *to = convert(*from));
}

/// Video memory with a fixed size. A frame of another size is shown in its middle.
pub struct Framebuffer<'m> {
    bytes: &'m mut [u8],
    size: Size,
    stride: usize,
    format: PixelFormat,
    frame: Rectangle,
}

impl<'m> Framebuffer<'m> {
    /// Describes video memory whose rows are `stride` bytes apart. `None` if the picture does not fit in `bytes`.
    pub fn new(bytes: &'m mut [u8], width: u32, height: u32, stride: usize, format: PixelFormat) -> Option<Self> {
        let row = width as usize * format.bytes();
        let end = stride.checked_mul((height as usize).checked_sub(1)?)?.checked_add(row)?;
        let bytes = bytes.get_mut(..end).filter(|_| (1..=stride).contains(&row))?;
        Some(Self { bytes, size: Size::new(width, height), stride, format, frame: Rectangle::zero() })
    }
}

impl Display for Framebuffer<'_> {
    fn name(&self) -> &'static str {
        "framebuffer"
    }

    fn preferred_size(&mut self) -> Option<Size> {
        Some(self.size)
    }

    fn attach(&mut self, size: Size, _frames: &[u32]) -> Result<(), DisplayError> {
        self.frame = Rectangle::new((Point::zero() + self.size - size) / 2, size);
        if size != self.size {
            self.bytes.fill(0);
        }
        Ok(())
    }

    fn present(&mut self, _index: usize, pixels: &[u32], damage: Rectangle) -> Result<(), DisplayError> {
        let shown = Rectangle::new(damage.top_left + self.frame.top_left, damage.size)
            .intersection(&Rectangle::new(Point::zero(), self.size));
        let (width, depth) = (shown.size.width as usize, self.format.bytes());
        for y in shown.rows().filter(|_| width > 0) {
            let source = Point::new(shown.top_left.x, y) - self.frame.top_left;
            let from = source.y as usize * self.frame.size.width as usize + source.x as usize;
            let to = y as usize * self.stride + shown.top_left.x as usize * depth;
            self.format.convert(&pixels[from..][..width], &mut self.bytes[to..][..width * depth]);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a 3 by 2 screen with 16-byte rows holds after showing a frame.
    fn shown(format: PixelFormat, size: Size, pixels: &[u32]) -> Vec<u8> {
        let mut memory = [0u32; 8];
        let mut screen = Framebuffer::new(bytemuck::cast_slice_mut(&mut memory), 3, 2, 16, format).unwrap();
        screen.attach(size, pixels).unwrap();
        screen.present(0, pixels, Rectangle::new(Point::zero(), size)).unwrap();
        bytemuck::cast_slice(&memory).to_vec()
    }

    #[test]
    fn each_format_is_written_in_the_middle_with_the_stride() {
        for (format, pixel) in [
            (PixelFormat::Xrgb8888, &[0x08, 0x84, 0xf0, 0xff][..]),
            (PixelFormat::Xbgr8888, &[0xf0, 0x84, 0x08, 0xff]),
            (PixelFormat::Rgb888, &[0x08, 0x84, 0xf0]),
            (PixelFormat::Rgb565, &[0x21, 0xf4]),
        ] {
            let mut expected = [0; 32];
            for row in [0, 16] {
                expected[row + pixel.len()..][..pixel.len()].copy_from_slice(pixel);
            }
            assert_eq!(shown(format, Size::new(1, 2), &[0x00f0_8408; 2]), expected, "{format:?}");
        }
    }

    #[test]
    fn a_larger_frame_is_cropped() {
        let blues: Vec<_> = shown(PixelFormat::Xrgb8888, Size::new(5, 4), &Vec::from_iter(0..20));
        assert_eq!(Vec::from_iter(blues.into_iter().step_by(4)), [6, 7, 8, 0, 11, 12, 13, 0]);
    }

    #[test]
    fn a_picture_that_does_not_fit_is_refused() {
        assert!(Framebuffer::new(&mut [0; 27], 3, 2, 16, PixelFormat::Xrgb8888).is_none());
        assert!(Framebuffer::new(&mut [0; 64], 3, 2, 8, PixelFormat::Xrgb8888).is_none());
    }
}
