//! What to run, as kernel arguments.

use core::fmt;
use core::num::NonZeroU32;

use smalti_service::Arguments;

/// Which cases run, and how patiently. It displays as the kernel arguments that ask for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options<'a> {
    /// `check=A,B`: only cases whose names contain one of these. Empty for all.
    pub filter: &'a str,
    /// `check.pixels`: someone looks at the screen and answers on the serial port.
    pub pixels: bool,
    /// `check.long`: also the long cases.
    pub long: bool,
    /// `check.stretch=N`: multiplies every deadline.
    pub stretch: NonZeroU32,
    /// `check.frames=N`: the length of the soak.
    pub frames: NonZeroU32,
}

impl Default for Options<'_> {
    fn default() -> Self {
        const FRAMES: NonZeroU32 = NonZeroU32::new(1000).unwrap();
        Self { filter: "", pixels: false, long: false, stretch: NonZeroU32::MIN, frames: FRAMES }
    }
}

impl<'a> Options<'a> {
    /// Reads the kernel's arguments. The error is the key whose number is wrong.
    pub fn parse(arguments: Arguments<'a>) -> Result<Self, &'static str> {
        let number = |key, default| arguments.value(key).map_or(Ok(default), |text| text.parse().map_err(|_| key));
        Ok(Self {
            filter: arguments.value("check").unwrap_or_default(),
            pixels: arguments.has("check.pixels"),
            long: arguments.has("check.long"),
            stretch: number("check.stretch", Self::default().stretch)?,
            frames: number("check.frames", Self::default().frames)?,
        })
    }

    pub(crate) fn selects(&self, name: &str) -> bool {
        self.filter.is_empty() || self.filter.split(',').any(|part| !part.is_empty() && name.contains(part))
    }
}

impl fmt::Display for Options<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "check={} check.stretch={} check.frames={}", self.filter, self.stretch, self.frames)?;
        out.write_str(if self.pixels { " check.pixels" } else { "" })?;
        out.write_str(if self.long { " check.long" } else { "" })
    }
}
