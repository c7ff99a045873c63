//! The one place where a frame's draws become pixels on the screen.

use core::ops::Range;

use embedded_graphics::geometry::Size;
use embedded_graphics::primitives::Rectangle;
use smalti_drivers::gpu::Rect;
use smalti_drivers::gpu::virgl::Control;
use smalti_protocol::request::Renderer;
use smalti_render::{Backend, Executor, Frame, Stats, Surface, Workspace};
use smalti_virgl::{Slot, Virgl};

use crate::display::{DisplayError, Screen};
use crate::{Block, Memory, OutOfMemory};

/// VirGL's table takes at most this share of the free memory, and has at most this many slots.
const TABLE_SHARE: usize = 16;
const MOST_SLOTS: usize = 1 << 17;
const NO_GPU: CanvasError = CanvasError::Unsupported("VirGL needs a virtio-gpu device, and this machine has none");

/// Why a frame could not be drawn or shown.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum CanvasError {
    /// The renderer refused the frame.
    #[error(transparent)]
    Render(#[from] smalti_render::Error),
    /// The display failed, or memory ran out.
    #[error(transparent)]
    Display(#[from] DisplayError),
    /// VirGL is missing, or refused the frame.
    #[error(transparent)]
    Virgl(#[from] smalti_virgl::Error),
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
    /// While there is one, it draws, and frames stay on the host until they are asked for.
    virgl: Option<Accelerator<'a>>,
    mesh_layout: u64,
}

type Accelerator<'a> = Virgl<Block<'a, Slot>>;

impl<'a> Canvas<'a> {
    /// Draws in software, with working space taken from `memory` for the length of each frame.
    pub fn new(screen: Screen<'a>, memory: &'a Memory<'a>, backend: Backend) -> Self {
        Self { screen, memory, backend, virgl: None, mesh_layout: 0 }
    }

    /// The lanes that software drawing uses.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// What draws the frames.
    pub fn renderer(&self) -> Renderer {
        if self.virgl.is_some() { Renderer::Virgl } else { Renderer::Software }
    }

    /// Chooses what draws the next frames. A change leaves the screen with no size.
    pub fn set_renderer(&mut self, renderer: Renderer) -> Result<(), CanvasError> {
        if renderer == self.renderer() {
            return Ok(());
        }
        let released = self.on_host(|virgl, gpu, _| virgl.release(gpu));
        self.virgl = None;
        if renderer == Renderer::Virgl {
            let slots =
                self.memory.reserve((self.memory.free_bytes() / TABLE_SHARE / size_of::<Slot>()).min(MOST_SLOTS))?;
            self.virgl = Some(Virgl::new(self.screen.display().gpu().ok_or(NO_GPU)?, slots)?);
        }
        self.screen.release();
        released.map(drop)
    }

    /// Draws `frame` in the screen's back frame. Little free memory costs time, not pixels.
    pub fn draw(&mut self, frame: &Frame<'_>, executor: &dyn Executor) -> Result<Stats, CanvasError> {
        let Size { width, height } = self.screen.size();
        if self.virgl.is_some() {
            return self.draw_on_host(frame, executor);
        }
        // Only what the frame needs is touched, so it is lent all that is free.
        let least = Workspace::minimum_bytes(self.backend, frame.samples, frame.draws.len());
        let mut space = self.memory.reserve_up_to(least, usize::MAX)?;
        let mut surface = Surface::new(self.screen.back(), width, height, width)?;
        Ok(Workspace::new(&mut space, self.backend).render(frame, executor, &mut surface)?)
    }

    /// Starts to show what was drawn. `damage` bounds what differs from the frame before; `None` means everything.
    pub fn present(&mut self, damage: Option<Rectangle>) -> Result<(), CanvasError> {
        match self.on_host(|virgl, gpu, _| virgl.present(gpu))? {
            Some(()) => Ok(()),
            None => Ok(self.screen.present(damage)?),
        }
    }

    /// Waits until the frame presented last is on the screen.
    pub fn finish(&mut self) -> Result<(), CanvasError> {
        Ok(self.screen.finish()?)
    }

    /// The pixels of the frame presented last, once it is on the screen.
    pub fn pixels(&mut self) -> Result<&mut [u32], CanvasError> {
        self.finish()?;
        if self.virgl.is_some() { self.drawn() } else { Ok(self.screen.front_mut()) }
    }

    /// The pixels that [`draw`](Self::draw) has just made, in the screen's back frame.
    pub fn drawn(&mut self) -> Result<&mut [u32], CanvasError> {
        self.on_host(|virgl, gpu, back| virgl.download(gpu, back))?;
        Ok(self.screen.back())
    }

    /// Makes part of what was drawn in the screen's back frame since [`draw`](Self::draw) count as part of the picture.
    pub fn overlay(&mut self, Rectangle { top_left, size }: Rectangle) -> Result<(), CanvasError> {
        let rect = Rect { x: top_left.x as u32, y: top_left.y as u32, width: size.width, height: size.height };
        self.on_host(|virgl, gpu, back| virgl.overlay(gpu, rect, back)).map(drop)
    }

    /// Must be told of the addresses of meshes and textures that were drawn, before other ones take their place.
    pub fn forget(&mut self, addresses: Range<usize>) -> Result<(), CanvasError> {
        self.on_host(|virgl, gpu, _| virgl.forget(gpu, addresses)).map(drop)
    }

    /// Forgets all meshes and textures whenever `layout` changes, as it does when the world moves its meshes.
    pub fn follow_mesh_layout(&mut self, layout: u64) -> Result<(), CanvasError> {
        if core::mem::replace(&mut self.mesh_layout, layout) == layout { Ok(()) } else { self.forget(0..usize::MAX) }
    }

    fn draw_on_host(&mut self, frame: &Frame<'_>, executor: &dyn Executor) -> Result<Stats, CanvasError> {
        let (size, (least, most)) = (self.screen.size().into(), smalti_virgl::scratch_bytes(frame));
        let (mut scratch, start_ns) = (self.memory.reserve_up_to(least, most)?, executor.now_ns());
        let binned = self.on_host(|virgl, gpu, _| virgl.render(gpu, frame, size, &mut scratch))?.unwrap_or(0);
        let submitted = frame.draws.iter().map(|draw| u64::from(draw.mesh.primitive_count())).sum();
        Ok(Stats { submitted, binned, passes: 1, tiles_ns: executor.now_ns() - start_ns, ..Stats::default() })
    }

    /// Gives `work` VirGL, its device and the screen's back frame. Does nothing while drawing in software.
    fn on_host<R>(
        &mut self,
        work: impl FnOnce(&mut Accelerator<'a>, &mut dyn Control, &mut [u32]) -> Result<R, smalti_virgl::Error>,
    ) -> Result<Option<R>, CanvasError> {
        let Some(virgl) = &mut self.virgl else { return Ok(None) };
        let (display, back) = self.screen.display_and_back();
        Ok(Some(work(virgl, display.gpu().ok_or(NO_GPU)?, back)?))
    }
}
