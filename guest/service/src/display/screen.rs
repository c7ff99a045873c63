//! The frames that are drawn in, and their turns on the display.

use embedded_graphics::geometry::{Point, Size};
use embedded_graphics::primitives::Rectangle;

use super::{Display, DisplayError};
use crate::{Block, Memory};

/// A display with its frames: one is drawn in while the other is on its way to the screen.
pub struct Screen<'a> {
    display: &'a mut dyn Display,
    memory: &'a Memory<'a>,
    frames: Option<Block<'a, u32>>,
    size: Size,
    front: usize,
}

impl<'a> Screen<'a> {
    /// A screen of no size: call [`resize`](Self::resize) before drawing.
    pub fn new(display: &'a mut dyn Display, memory: &'a Memory<'a>) -> Self {
        Self { display, memory, frames: None, size: Size::zero(), front: 0 }
    }

    /// The display, for its preferred size and its cursor.
    pub fn display(&mut self) -> &mut dyn Display {
        self.display
    }

    /// The size of a frame.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Replaces the frames with ones of `size`, unless they have it. After an error the screen has no size.
    pub fn resize(&mut self, size: Size) -> Result<(), DisplayError> {
        if size != self.size {
            self.release();
            let pixels = (size.width as usize).saturating_mul(size.height as usize);
            let frames = self.memory.reserve(pixels.saturating_mul(self.display.frame_count()))?;
            self.display.attach(size, &frames)?;
            (self.frames, self.size) = (Some(frames), size);
        }
        Ok(())
    }

    /// Gives the frames' memory back.
    pub fn release(&mut self) {
        if self.frames.is_some() {
            self.display.detach();
        }
        (self.frames, self.size) = (None, Size::zero());
    }

    /// The frame to draw next, in rows of `size().width` pixels. It holds some earlier picture.
    pub fn back(&mut self) -> &mut [u32] {
        self.display_and_back().1
    }

    /// The display and the [`back`](Self::back) frame at once.
    pub fn display_and_back(&mut self) -> (&mut dyn Display, &mut [u32]) {
        let range = self.range(self.back_index());
        (self.display, &mut self.frames.as_deref_mut().unwrap_or_default()[range])
    }

    /// The frame presented last.
    pub fn front(&self) -> &[u32] {
        &self.frames.as_deref().unwrap_or_default()[self.range(self.front)]
    }

    /// The same, to change. Call [`finish`](Self::finish) first.
    pub fn front_mut(&mut self) -> &mut [u32] {
        let range = self.range(self.front);
        &mut self.frames.as_deref_mut().unwrap_or_default()[range]
    }

    /// The front frame and the back frame, unless they are one.
    pub fn both(&self) -> Option<(&[u32], &[u32])> {
        let frames = self.frames.as_deref().filter(|_| self.front != self.back_index())?;
        Some((&frames[self.range(self.front)], &frames[self.range(self.back_index())]))
    }

    /// Starts to show the back frame, once the one before it has arrived. `damage` bounds what differs between
    /// the two; `None` means everything.
    pub fn present(&mut self, damage: Option<Rectangle>) -> Result<(), DisplayError> {
        self.display.finish()?;
        self.front = self.back_index();
        let whole = Rectangle::new(Point::zero(), self.size);
        let damage = damage.map_or(whole, |damage| damage.intersection(&whole));
        match &self.frames {
            Some(frames) if !damage.is_zero_sized() => {
                self.display.present(self.front, &frames[self.range(self.front)], damage)
            }
            _ => Ok(()),
        }
    }

    /// Waits until the front frame is on the screen.
    pub fn finish(&mut self) -> Result<(), DisplayError> {
        self.display.finish()
    }

    fn back_index(&self) -> usize {
        (self.front + 1) % self.display.frame_count()
    }

    fn range(&self, index: usize) -> core::ops::Range<usize> {
        let pixels = self.size.width as usize * self.size.height as usize;
        index * pixels..(index + 1) * pixels
    }
}

impl Drop for Screen<'_> {
    fn drop(&mut self) {
        self.release();
    }
}
