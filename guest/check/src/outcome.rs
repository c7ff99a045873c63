//! How a case ends.

use core::fmt::{self, Write};

/// A line of explanation.
pub type Text = heapless::String<118, u8>;

/// `Ok` is a pass.
pub type Outcome<T = ()> = Result<T, Stop>;

/// Why a case did not pass.
#[derive(Debug)]
pub enum Stop {
    Skipped(&'static str),
    /// The device did not answer.
    TimedOut,
    Failed(Text),
}

impl Stop {
    pub fn failed(reason: impl fmt::Display) -> Self {
        Self::Failed(text(&reason))
    }

    pub fn reason(self) -> Text {
        match self {
            Self::Skipped(reason) => text(&reason),
            Self::TimedOut => text(&smalti_drivers::Error::Timeout),
            Self::Failed(reason) => reason,
        }
    }
}

#[cold]
fn text(words: &dyn fmt::Display) -> Text {
    let mut text = Text::new();
    // What is too long is cut.
    _ = write!(text, "{words}");
    text
}

impl From<smalti_render::Error> for Stop {
    fn from(error: smalti_render::Error) -> Self {
        Self::failed(error)
    }
}

impl From<smalti_drivers::Error> for Stop {
    fn from(error: smalti_drivers::Error) -> Self {
        if error == smalti_drivers::Error::Timeout { Self::TimedOut } else { Self::failed(error) }
    }
}

impl From<smalti_service::OutOfMemory> for Stop {
    fn from(_: smalti_service::OutOfMemory) -> Self {
        Self::Skipped("too little RAM")
    }
}
