//! A virtio-gpu device as a display.

use embedded_graphics::geometry::Size;
use embedded_graphics::primitives::Rectangle;
use smalti_drivers::Kernel;
use smalti_drivers::gpu::virgl::Control;
use smalti_drivers::gpu::{Rect, Scanout};

use super::{Display, DisplayError};

impl<K: Kernel> Display for Scanout<K> {
    fn name(&self) -> &'static str {
        "virtio-gpu"
    }

    fn preferred_size(&mut self) -> Option<Size> {
        Scanout::preferred_size(self).ok().map(Size::from)
    }

    fn frame_count(&self) -> usize {
        2
    }

    fn attach(&mut self, size: Size, frames: &[u32]) -> Result<(), DisplayError> {
        Ok(Scanout::attach(self, size.width, size.height, frames)?)
    }

    fn detach(&mut self) {
        // Even after an error the device is done with the frames, and the next `attach` starts it again.
        Scanout::detach(self).ok();
    }

    fn present(&mut self, index: usize, _pixels: &[u32], damage: Rectangle) -> Result<(), DisplayError> {
        let Rectangle { top_left, size: Size { width, height } } = damage;
        Ok(Scanout::present(self, index, Rect { x: top_left.x as u32, y: top_left.y as u32, width, height })?)
    }

    fn finish(&mut self) -> Result<(), DisplayError> {
        Ok(Scanout::finish(self)?)
    }

    fn set_cursor(&mut self, image: Option<&[u32; 64 * 64]>, hot: (u32, u32)) -> Result<bool, DisplayError> {
        Ok(Scanout::set_cursor(self, image, hot).map(|()| true)?)
    }

    fn gpu(&mut self) -> Option<&mut dyn Control> {
        Some(Scanout::gpu(self))
    }

    fn move_cursor(&mut self, x: u32, y: u32) -> Result<(), DisplayError> {
        Ok(Scanout::move_cursor(self, x, y)?)
    }
}
