//! Keys from a serial terminal, and pictures for it.

use core::fmt;

use embedded_graphics::geometry::Size;

use super::input::Key;

const ESCAPE: u8 = 0x1b;
const CONTROL_C: u8 = 3;

/// Turns a terminal's bytes into keys.
#[derive(Clone, Copy, Default)]
pub enum Decoder {
    #[default]
    Plain,
    AfterEscape,
    InSequence,
}

impl Decoder {
    /// The key that `byte` completes. Sequences other than the arrows' are swallowed whole.
    pub fn push(&mut self, byte: u8) -> Option<Key> {
        match (core::mem::take(self), byte) {
            (_, ESCAPE) => *self = Self::AfterEscape,
            (Self::AfterEscape, b'[' | b'O') | (Self::InSequence, b' '..=b'?') => *self = Self::InSequence,
            (Self::InSequence, b'A'..=b'D') => {
                return Some([Key::Up, Key::Down, Key::Right, Key::Left][usize::from(byte - b'A')]);
            }
            (Self::InSequence, _) => {}
            (_, CONTROL_C) => return Some(Key::Quit),
            _ => return Key::typed(byte.to_ascii_lowercase()),
        }
        None
    }
}

/// A small copy of a picture in a terminal's 256 colours, two pixels to a character.
pub struct Preview<'a> {
    pub pixels: &'a [u32],
    pub size: Size,
}

/// At 115,200 baud, this many pixels take a second or two.
const LARGEST: Size = Size::new(72, 40);
/// Each pixel of the preview is the mean of this many by this many of the picture's.
const SAMPLES: u32 = 4;

impl Preview<'_> {
    fn color(&self, x: u32, y: u32, scale: u32) -> u32 {
        let mut sums = [0; 3];
        for sample in 0..SAMPLES * SAMPLES {
            let x = (x * scale + sample % SAMPLES * scale / SAMPLES).min(self.size.width - 1);
            let y = (y * scale + sample / SAMPLES * scale / SAMPLES).min(self.size.height - 1);
            let [_, channels @ ..] = self.pixels[(y * self.size.width + x) as usize].to_be_bytes();
            sums.iter_mut().zip(channels).for_each(|(sum, channel)| *sum += u32::from(channel));
        }
        nearest_palette_entry(sums.map(|sum| sum / (SAMPLES * SAMPLES)))
    }
}

/// The palette has a cube of six levels a channel from entry 16, and 24 greys from entry 232.
fn nearest_palette_entry(color: [u32; 3]) -> u32 {
    let error = |other: [u32; 3]| (0..3).map(|channel| color[channel].abs_diff(other[channel]).pow(2)).sum::<u32>();
    let cube = color.map(|channel| if channel < 48 { 0 } else { ((channel - 35) / 40).max(1) });
    let grey = ((color.iter().sum::<u32>() / 3).saturating_sub(3) / 10).min(23);
    if error([8 + 10 * grey; 3]) < error(cube.map(|level| if level == 0 { 0 } else { 55 + 40 * level })) {
        232 + grey
    } else {
        16 + 36 * cube[0] + 6 * cube[1] + cube[2]
    }
}

impl fmt::Display for Preview<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scale = self.size.width.div_ceil(LARGEST.width).max(self.size.height.div_ceil(LARGEST.height));
        for row in 0..self.size.height.div_ceil(2 * scale) {
            let mut inks = [None; 2];
            for column in 0..self.size.width.div_ceil(scale) {
                for (half, code) in [(0, 38), (1, 48)] {
                    let color = self.color(column, 2 * row + half, scale);
                    if inks[half as usize].replace(color) != Some(color) {
                        write!(out, "\x1b[{code};5;{color}m")?;
                    }
                }
                out.write_str("▀")?;
            }
            out.write_str("\x1b[0m\n")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrows_and_letters_are_keys_and_other_sequences_are_not() {
        let mut decoder = Decoder::default();
        let keys: Vec<_> =
            b"\x1b[AW\x1b[15~\x1bOD\x1b[1;5C\x1b[F\x1bs\x03".iter().filter_map(|&b| decoder.push(b)).collect();
        assert_eq!(keys, [Key::Up, Key::Forward, Key::Left, Key::Right, Key::Back, Key::Quit]);
    }

    #[test]
    fn a_preview_has_the_pictures_colours_and_sends_each_only_once() {
        let pixels = [0xff_0000, 0xff_0000, 0x00_00ff, 0x12_1212];
        let text = Preview { pixels: &pixels, size: Size::new(2, 2) }.to_string();
        assert_eq!(text, "\x1b[38;5;196m\x1b[48;5;21m▀\x1b[48;5;233m▀\x1b[0m\n");
    }
}
