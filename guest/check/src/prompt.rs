//! The question that a pixel case asks of whoever can see the screen.

use core::fmt;

use smalti_drivers::gpu::Rect;

use crate::Pattern;

const PREFIX: &str = "# picture ";

/// Does an output show this picture? It is one comment line of the report, and the guest waits for an [`Answer`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prompt<'a> {
    /// The output, from 0.
    pub scanout: u32,
    /// zlib's CRC-32 of the picture's red, green and blue bytes, top row first.
    pub checksum: u32,
    /// How to make the picture again.
    pub source: Source<'a>,
}

/// Where a picture comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source<'a> {
    /// A test pattern.
    Pattern(Pattern),
    /// The golden scene of this name.
    Scene(&'a str),
}

/// The byte that answers a [`Prompt`], on the serial port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Answer {
    /// The output shows the picture.
    Yes = b'y',
    /// It shows something else, or nothing.
    No = b'n',
    /// There is no way to see that output.
    Skip = b's',
}

impl Answer {
    pub(crate) fn from_byte(byte: u8) -> Option<Self> {
        [Self::Yes, Self::No, Self::Skip].into_iter().find(|&answer| answer as u8 == byte)
    }
}

impl<'a> Prompt<'a> {
    /// Reads a line of the report, if it is a prompt.
    pub fn parse(line: &'a str) -> Option<Self> {
        let fields = smalti_service::Arguments(line.strip_prefix(PREFIX)?);
        let source = match fields.value("scene") {
            Some(name) => Source::Scene(name),
            None => {
                let mut numbers = fields.value("pattern")?.split(',').map(str::parse);
                let mut next = || numbers.next()?.ok();
                let seed = next()?;
                let mut rect = || Some(Rect { x: next()?, y: next()?, width: next()?, height: next()? });
                Source::Pattern(Pattern { seed, window: rect()?, patch: rect()? })
            }
        };
        let checksum = u32::from_str_radix(fields.value("checksum")?, 16).ok()?;
        Some(Self { scanout: fields.value("scanout")?.parse().ok()?, checksum, source })
    }
}

impl fmt::Display for Prompt<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{PREFIX}scanout={} checksum={:08x} ", self.scanout, self.checksum)?;
        match self.source {
            Source::Scene(name) => write!(out, "scene={name}"),
            Source::Pattern(Pattern { seed, window, patch }) => {
                write!(out, "pattern={seed}")?;
                [window, patch]
                    .iter()
                    .try_for_each(|Rect { x, y, width, height }| write!(out, ",{x},{y},{width},{height}"))
            }
        }
    }
}
