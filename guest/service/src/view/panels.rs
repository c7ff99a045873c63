//! Notes where the overlay lies, so that only those pixels are sent to a frame on the host's GPU.

use embedded_graphics::prelude::{Dimensions, DrawTarget, Pixel};
use embedded_graphics::primitives::Rectangle;

/// The overlay has two panels and the two bars of a crosshair.
const MOST_PANELS: usize = 8;

/// Draws on a target, and keeps the outermost filled rectangles. The overlay draws all else within those.
pub struct Panels<D> {
    target: D,
    pub filled: heapless::Vec<Rectangle, MOST_PANELS>,
}

impl<D> Panels<D> {
    pub fn new(target: D) -> Self {
        Self { target, filled: heapless::Vec::new() }
    }
}

impl<D: Dimensions> Dimensions for Panels<D> {
    fn bounding_box(&self) -> Rectangle {
        self.target.bounding_box()
    }
}

impl<D: DrawTarget> DrawTarget for Panels<D> {
    type Color = D::Color;
    type Error = D::Error;

    fn draw_iter<I: IntoIterator<Item = Pixel<D::Color>>>(&mut self, pixels: I) -> Result<(), D::Error> {
        self.target.draw_iter(pixels)
    }

    fn fill_solid(&mut self, area: &Rectangle, color: D::Color) -> Result<(), D::Error> {
        let area = area.intersection(&self.bounding_box());
        if !area.is_zero_sized() && !self.filled.iter().any(|panel| panel.intersection(&area) == area) {
            let pushed = self.filled.push(area);
            debug_assert!(pushed.is_ok(), "the overlay has more than {MOST_PANELS} panels");
        }
        self.target.fill_solid(&area, color)
    }
}
