//! The one place where a frame's draws become pixels on the screen.

use embedded_graphics::geometry::Size;
use embedded_graphics::primitives::Rectangle;
use smalti_protocol::request::Renderer;
use smalti_render::{Backend, Executor, Frame, Stats, Surface, Workspace};

use crate::display::{DisplayError, Screen};
use crate::{Memory, OutOfMemory};

/// Why a frame could not be drawn or shown.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum CanvasError {
    /// The renderer refused the frame.
    #[error(transparent)]
    Render(#[from] smalti_render::Error),
    /// The display failed, or memory ran out.
    #[error(transparent)]
    Display(#[from] DisplayError),
    /// This machine cannot draw that way.
    #[error("{0}")]
    Unsupported(&'static str),
}

impl From<OutOfMemory> for CanvasError {
    fn from(error: OutOfMemory) -> Self {
        Self::Display(error.into())
    }
}

/// A screen, and a renderer that draws on it.
pub struct Canvas<'a> {
    /// The frames and their display.
    pub screen: Screen<'a>,
    memory: &'a Memory<'a>,
    backend: Backend,
}

impl<'a> Canvas<'a> {
    /// Draws in software, with working space taken from `memory` for the length of each frame.
    pub fn new(screen: Screen<'a>, memory: &'a Memory<'a>, backend: Backend) -> Self {
        Self { screen, memory, backend }
    }

    /// The lanes that software drawing uses.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// Chooses what draws the next frames.
    pub fn set_renderer(&mut self, renderer: Renderer) -> Result<(), CanvasError> {
        match renderer {
            Renderer::Software => Ok(()),
            Renderer::Virgl => Err(CanvasError::Unsupported("this machine has no virtio-gpu device with VirGL")),
        }
    }

    /// Draws `frame` in the screen's back frame. Little free memory costs time, not pixels.
    pub fn draw(&mut self, frame: &Frame<'_>, executor: &dyn Executor) -> Result<Stats, CanvasError> {
        let Size { width, height } = self.screen.size();
        // Only what the frame needs is touched, so it is lent all that is free.
        let least = Workspace::minimum_bytes(self.backend, frame.samples, frame.draws.len());
        let mut space = self.memory.reserve_up_to(least, usize::MAX)?;
        let mut surface = Surface::new(self.screen.back(), width, height, width)?;
        Ok(Workspace::new(&mut space, self.backend).render(frame, executor, &mut surface)?)
    }

    /// Starts to show what was drawn. `damage` bounds what differs from the frame before; `None` means everything.
    pub fn present(&mut self, damage: Option<Rectangle>) -> Result<(), CanvasError> {
        Ok(self.screen.present(damage)?)
    }

    /// Waits until the frame presented last is on the screen.
    pub fn finish(&mut self) -> Result<(), CanvasError> {
        Ok(self.screen.finish()?)
    }

    /// The pixels of the frame presented last, once it is on the screen.
    pub fn pixels(&mut self) -> Result<&mut [u32], CanvasError> {
        self.finish()?;
        Ok(self.screen.front_mut())
    }
}
