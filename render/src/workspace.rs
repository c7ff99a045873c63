//! The renderer's entry points.

use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::pixelcolor::raw::RawU24;
use embedded_graphics::prelude::{DrawTarget, Point, Size};
use embedded_graphics::primitives::Rectangle;

use crate::pipeline::{self, Budget, Canvas, Content, Destination};
use crate::rect::Area;
use crate::surface::check_picture_size;
use crate::{Backend, Error, Executor, Frame, Samples, Stats, Surface};

/// Why a frame did not reach a [`DrawTarget`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TargetError<E> {
    /// The renderer refused the frame.
    #[error(transparent)]
    Render(#[from] Error),
    /// The target refused a tile.
    #[error("the draw target failed: {0:?}")]
    Target(E),
}

/// All the memory that drawing a frame uses, apart from about 32 KiB of each core's stack.
///
/// Nothing is kept from one frame to the next, so a workspace can be made anew at no cost, and any number can draw
/// at once. If geometry fills it, the frame takes more passes and comes out the same.
#[derive(Debug)]
pub struct Workspace<'m> {
    memory: &'m mut [u8],
    backend: Backend,
}

impl<'m> Workspace<'m> {
    /// A workspace in `memory`, which need not be zeroed or aligned.
    pub fn new(memory: &'m mut [u8], backend: Backend) -> Self {
        Self { memory, backend }
    }

    /// The lanes that it draws with.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// The least memory that draws any frame of so many standard draws, at any size. Shaders with more than eight
    /// varyings may need more; [`Error::Full`] then says how much.
    pub fn minimum_bytes(backend: Backend, samples: Samples, draws: usize) -> usize {
        Budget::minimum(backend, samples, draws, 10)
    }

    /// Enough to keep every core busy and to draw most frames of so many triangles and draws in one pass.
    /// Only as much of it is touched as a frame needs.
    pub fn recommended_bytes(
        [width, height]: [u32; 2],
        samples: Samples,
        workers: usize,
        triangles: u64,
        draws: usize,
    ) -> usize {
        Budget::recommended(u64::from(width) * u64::from(height), samples, workers, triangles, draws)
    }

    /// Draws a frame into `surface`.
    pub fn render(
        &mut self,
        frame: &Frame<'_>,
        cores: &dyn Executor,
        surface: &mut Surface<'_>,
    ) -> Result<Stats, Error> {
        self.render_content(frame, cores, surface, Content::Color)
    }

    /// Draws a frame's depths into `surface`, for a [`DepthTexture`](crate::DepthTexture). Each word is the depth of
    /// [`Camera::projection`](crate::Camera::projection) times 2^30, or 0 where nothing was drawn.
    pub fn render_depth(
        &mut self,
        frame: &Frame<'_>,
        cores: &dyn Executor,
        surface: &mut Surface<'_>,
    ) -> Result<Stats, Error> {
        self.render_content(&Frame { samples: Samples::One, ..*frame }, cores, surface, Content::Depth)
    }

    fn render_content(
        &mut self,
        frame: &Frame<'_>,
        cores: &dyn Executor,
        surface: &mut Surface<'_>,
        content: Content,
    ) -> Result<Stats, Error> {
        let size = [surface.width(), surface.height()];
        pipeline::render(frame, size, content, self.backend, cores, self.memory, Destination::Surface(surface))
    }

    /// Draws a frame to an embedded-graphics target, with no framebuffer: each tile goes out in one
    /// `fill_contiguous`. Tiles are drawn on any core, but only the calling one touches the target.
    pub fn render_to<D>(
        &mut self,
        frame: &Frame<'_>,
        cores: &dyn Executor,
        target: &mut D,
    ) -> Result<Stats, TargetError<D::Error>>
    where
        D: DrawTarget<Color: From<Rgb888>>,
    {
        let Rectangle { top_left, size: Size { width, height } } = target.bounding_box();
        check_picture_size(width, height)?;
        let block = pipeline::block_size(self.backend);
        let mut outcome = Ok(());
        let mut send = |area: Area, canvas: &Canvas| {
            let size = Size::new(area.width() as u32, area.height() as u32);
            let colors = canvas.colors(area, block).map(|pixel| Rgb888::from(RawU24::new(pixel)).into());
            outcome = target.fill_contiguous(&Rectangle::new(top_left + Point::new(area.left, area.top), size), colors);
            outcome.is_ok()
        };
        let tiles = Destination::Tiles(&mut send);
        let stats = pipeline::render(frame, [width, height], Content::Color, self.backend, cores, self.memory, tiles)?;
        outcome.map(|()| stats).map_err(TargetError::Target)
    }
}
