//! Where frames go: a virtio-gpu device, the firmware's framebuffer, or nowhere.

mod linear;
mod screen;
mod virtio;

use embedded_graphics::geometry::Size;
use embedded_graphics::primitives::Rectangle;
pub use linear::{Framebuffer, PixelFormat};
pub use screen::Screen;
use smalti_drivers::gpu::virgl::Control;

use crate::OutOfMemory;

/// Why a frame could not be shown.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum DisplayError {
    /// There is no room for the frames.
    #[error(transparent)]
    Memory(#[from] OutOfMemory),
    /// The device failed or refused.
    #[error("virtio-gpu: {0}")]
    Device(#[from] smalti_drivers::Error),
}

/// Something that shows frames of `0xAARRGGBB` pixels. [`Screen`] owns the frames and makes these calls in order.
pub trait Display {
    /// A word for reports: `virtio-gpu`, `framebuffer` or `none`.
    fn name(&self) -> &'static str;

    /// The size that fills the screen or window now, if there is one. Cheap enough to ask every frame.
    fn preferred_size(&mut self) -> Option<Size> {
        None
    }

    /// How many frames to draw in by turns: two if presenting goes on after [`present`](Self::present) returns.
    fn frame_count(&self) -> usize {
        1
    }

    /// Gets ready to show the frames of `size` that lie end to end in `frames`, and stay there until `detach`.
    fn attach(&mut self, _size: Size, _frames: &[u32]) -> Result<(), DisplayError> {
        Ok(())
    }

    /// Stops using the attached frames.
    fn detach(&mut self) {}

    /// Starts to show frame number `index`, which is `pixels` and differs from the last one only within `damage`.
    fn present(&mut self, index: usize, pixels: &[u32], damage: Rectangle) -> Result<(), DisplayError>;

    /// Waits until the last frame presented is on the screen.
    fn finish(&mut self) -> Result<(), DisplayError> {
        Ok(())
    }

    /// Gives the display's own pointer a square image of 64 by 64 pixels with its tip at `hot`, or hides it.
    /// Returns whether the display has such a pointer.
    fn set_cursor(&mut self, _image: Option<&[u32; 64 * 64]>, _hot: (u32, u32)) -> Result<bool, DisplayError> {
        Ok(false)
    }

    /// The virtio-gpu device behind the display, if it is one, for 3D commands.
    fn gpu(&mut self) -> Option<&mut dyn Control> {
        None
    }

    /// Moves the display's own pointer.
    fn move_cursor(&mut self, _x: u32, _y: u32) -> Result<(), DisplayError> {
        Ok(())
    }
}

/// Shows nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoDisplay;

impl Display for NoDisplay {
    fn name(&self) -> &'static str {
        "none"
    }

    fn present(&mut self, _index: usize, _pixels: &[u32], _damage: Rectangle) -> Result<(), DisplayError> {
        Ok(())
    }
}
