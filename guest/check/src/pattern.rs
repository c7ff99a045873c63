//! Test pictures that guest and host can both make from a few numbers.

use smalti_drivers::gpu::Rect;

/// A window on an endless picture in which every shift, swap of channels or stale pixel shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pattern {
    /// Which picture.
    pub seed: u32,
    /// The part of it.
    pub window: Rect,
    /// A rectangle that comes from the next seed's picture instead.
    pub patch: Rect,
}

impl Pattern {
    /// The top left of a picture, with no patch.
    pub const fn new(seed: u32, width: u32, height: u32) -> Self {
        Self { seed, window: Rect::sized(width, height), patch: Rect::sized(0, 0) }
    }

    /// Red, green and blue of each pixel in the window, top row first.
    pub fn pixels(self) -> impl Iterator<Item = [u8; 3]> {
        let Rect { x: left, y: top, width, height } = self.window;
        let row = move |y: u32| (0..width).map(move |x| self.pixel(left.wrapping_add(x), top.wrapping_add(y)));
        (0..height).flat_map(row)
    }

    /// zlib's CRC-32 of [`pixels`](Self::pixels).
    pub fn checksum(self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        self.pixels().for_each(|pixel| hasher.update(&pixel));
        hasher.finalize()
    }

    /// Red grows to the right, green downwards, and blue is a chequerboard.
    fn pixel(&self, x: u32, y: u32) -> [u8; 3] {
        let Rect { x: left, y: top, width, height } = self.patch;
        let is_patched = x.wrapping_sub(left) < width && y.wrapping_sub(top) < height;
        let (seed, square) = (self.seed.wrapping_add(is_patched.into()), ((x ^ y) >> 4 & 1) << 7);
        [(x, 53), (y << 1, 101), (square, 29)].map(|(place, step)| place.wrapping_add(seed.wrapping_mul(step)) as u8)
    }
}
