//! Whether two renderers drew the same picture.

use std::fmt;

use smalti::Picture;

/// A pixel is off if a channel differs by more than this.
const TOLERANCE: u8 = 24;
const LEAST_PSNR: f64 = 33.0;
/// Sound renderers break ties on edges differently, so a few pixels are always off.
const MOST_OFF: f64 = 0.005;

/// How alike two pictures of one size are.
pub struct Agreement {
    /// The peak signal-to-noise ratio in decibels, at most 99.
    pub psnr: f64,
    off: f64,
}

impl Agreement {
    /// Compares them.
    pub fn of(one: &Picture, other: &Picture) -> Self {
        let (mut squares, mut off) = (0, 0u32);
        for (one, other) in one.rgb.chunks_exact(3).zip(other.rgb.chunks_exact(3)) {
            let differences = [0, 1, 2].map(|channel| one[channel].abs_diff(other[channel]));
            squares += differences.iter().map(|&difference| u64::from(difference).pow(2)).sum::<u64>();
            off += u32::from(differences.iter().any(|&difference| difference > TOLERANCE));
        }
        let bytes = one.rgb.len() as f64;
        let psnr = 10.0 * (255.0 * 255.0 * bytes / squares as f64).log10();
        Self { psnr: psnr.min(99.0), off: f64::from(off) * 3.0 / bytes }
    }

    /// Whether they count as the same.
    pub fn holds(&self) -> bool {
        self.psnr >= LEAST_PSNR && self.off <= MOST_OFF
    }
}

impl fmt::Display for Agreement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:.1} dB, {:.2}% of the pixels off", self.psnr, 100.0 * self.off)
    }
}
