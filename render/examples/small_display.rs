//! A textured model on a 320x240 RGB565 display, in 96 KiB of workspace and with no framebuffer of the renderer's.
//!
//! On a microcontroller the display is its driver, the workspace is a static array, and the prepared mesh and texture
//! are words in flash.

mod common;

use embedded_graphics::framebuffer::{Framebuffer, buffer_size};
use embedded_graphics::image::GetPixel;
use embedded_graphics::pixelcolor::raw::{BigEndian, RawU16};
use embedded_graphics::pixelcolor::{Rgb565, Rgb888};
use embedded_graphics::prelude::*;
use smalti_render::{Backend, Camera, Draw, Frame, Sampler, Serial, Standard, TextureSource, Workspace};

/// Stands in for a display that has its own memory.
type Display = Framebuffer<Rgb565, RawU16, BigEndian, 320, 240, { buffer_size::<Rgb565>(320, 240) }>;

/// Calls `draw` with a frame of a chequered ring.
pub fn with_frame<T>(draw: impl FnOnce(&Frame<'_>) -> common::Outcome<T>) -> common::Outcome<T> {
    let check =
        |index: u32| if (index / 8 + index / 128).is_multiple_of(2) { [250, 220, 90, 255] } else { [30, 90, 200, 255] };
    let pixels: Vec<u8> = (0..16 * 16).flat_map(check).collect();
    let mut words = [0; 1024];
    let texture =
        TextureSource { width: 16, height: 16, pixels: &pixels, sampler: Sampler::default() }.prepare(&mut words)?;
    let (ring, material) = (common::ring()?, Standard { texture: Some(texture), ..Standard::DEFAULT });
    draw(&Frame::new(Camera::framing(ring.bounds()), &[Draw::new(ring, &material)]))
}

/// What the display shows.
pub fn picture() -> common::Outcome<Vec<u32>> {
    let (mut memory, mut display) = ([0; 96 * 1024], Box::new(Display::new()));
    with_frame(|frame| Ok(Workspace::new(&mut memory, Backend::SCALAR).render_to(frame, &Serial, &mut *display)?))?;
    let shown = display.bounding_box().points().filter_map(|point| display.pixel(point));
    Ok(shown.map(|color| 0xff00_0000 | Rgb888::from(color).into_storage()).collect())
}

fn main() -> common::Outcome {
    common::save("small_display.png", &picture()?)
}
