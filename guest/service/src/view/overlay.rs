//! Text and charts over the finished picture.

use core::fmt::{self, Write};

use embedded_graphics::mono_font::ascii::FONT_7X13;
use embedded_graphics::mono_font::{MonoFont, MonoTextStyle};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use embedded_graphics::text::{Baseline, Text};
use smalti_render::TILE_SIZE;

use super::meter::Reading;

pub const COMMON_HELP: &str = "H hide this   T show which core drew each tile   P print the checksum   Esc quit";

const FONT: MonoFont = FONT_7X13;
const LINE: i32 = 15;
const PADDING: i32 = 5;
const MARGIN: i32 = 8;
const PANEL: Rgb888 = Rgb888::new(20, 24, 38);
const TROUGH: Rgb888 = Rgb888::new(52, 58, 80);
const INK: Rgb888 = Rgb888::new(232, 234, 240);
const CORE_COLORS: [Rgb888; 8] = [
    Rgb888::new(255, 204, 64),
    Rgb888::new(64, 168, 255),
    Rgb888::new(255, 88, 96),
    Rgb888::new(72, 224, 160),
    Rgb888::new(200, 128, 255),
    Rgb888::new(255, 148, 56),
    Rgb888::new(96, 232, 240),
    Rgb888::new(255, 160, 208),
];
const LOAD_COLUMNS: usize = 4;
/// The width of one core's bar, gap included.
const LOAD_WIDTH: i32 = 84;

/// What the overlay says.
pub struct Overlay<'a> {
    pub reading: &'a Reading,
    pub triangles: u64,
    pub status: fmt::Arguments<'a>,
    pub help: &'a [&'a str],
    pub has_crosshair: bool,
}

impl Overlay<'_> {
    pub fn draw<D: DrawTarget<Color = Rgb888>>(&self, target: &mut D) -> Result<(), D::Error> {
        let screen = target.bounding_box();
        self.draw_figures(target)?;

        let lines = || self.help.iter().chain([&COMMON_HELP]);
        let columns = lines().map(|line| line.len()).max().unwrap_or(0) as i32;
        let size = Point::new(columns * FONT.character_size.width as i32, lines().count() as i32 * LINE);
        let corner =
            panel(target, Point::new(MARGIN, screen.size.height as i32 - MARGIN - 2 * PADDING - size.y), size)?;
        for (line, row) in lines().zip(0..) {
            text(target, corner + Point::new(0, row * LINE), INK, format_args!("{line}"))?;
        }

        if self.has_crosshair {
            for (length, width, color) in [(16, 4, PANEL), (14, 2, INK)] {
                target.fill_solid(&Rectangle::with_center(screen.center(), Size::new(length, width)), color)?;
                target.fill_solid(&Rectangle::with_center(screen.center(), Size::new(width, length)), color)?;
            }
        }
        Ok(())
    }

    fn draw_figures<D: DrawTarget<Color = Rgb888>>(&self, target: &mut D) -> Result<(), D::Error> {
        let Reading { frame_ns, frames_a_second, loads } = self.reading;
        let rows = 2 + loads.len().div_ceil(LOAD_COLUMNS) as i32;
        let corner =
            panel(target, Point::new_equal(MARGIN), Point::new(LOAD_COLUMNS as i32 * LOAD_WIDTH, rows * LINE))?;
        let (time, triangles) = (Milliseconds(*frame_ns), self.triangles);
        text(target, corner, INK, format_args!("{time} a frame   {frames_a_second} fps   {triangles} triangles"))?;
        text(target, corner + Point::new(0, LINE), INK, self.status)?;
        for (core, &load) in loads.iter().enumerate() {
            let at =
                corner + Point::new((core % LOAD_COLUMNS) as i32 * LOAD_WIDTH, (2 + core / LOAD_COLUMNS) as i32 * LINE);
            text(target, at + Point::new(44, 0), core_color(core), format_args!("{load}%"))?;
            for (percent, color) in [(100, TROUGH), (u32::from(load), core_color(core))] {
                target.fill_solid(&Rectangle::new(at + Point::new(0, 2), Size::new(percent * 40 / 100, 9)), color)?;
            }
        }
        Ok(())
    }
}

/// Marks each tile with the number and colour of the core that drew it.
pub fn draw_tiles<D: DrawTarget<Color = Rgb888>>(
    target: &mut D,
    cores: impl Iterator<Item = u8>,
) -> Result<(), D::Error> {
    let Size { width, height } = target.bounding_box().size;
    let steps = |length| (0..length as i32).step_by(TILE_SIZE as usize);
    for (corner, core) in steps(height).flat_map(|y| steps(width).map(move |x| Point::new(x, y))).zip(cores) {
        for size in [Size::new(TILE_SIZE, 1), Size::new(1, TILE_SIZE), Size::new(18, 14)] {
            target.fill_solid(&Rectangle::new(corner, size), core_color(core.into()))?;
        }
        text(target, corner + Point::new(2, 1), PANEL, format_args!("{core}"))?;
    }
    Ok(())
}

/// Nanoseconds, shown as milliseconds with one decimal.
pub struct Milliseconds(pub u64);

impl fmt::Display for Milliseconds {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{} ms", self.0 / 1_000_000, self.0 / 100_000 % 10)
    }
}

fn core_color(core: usize) -> Rgb888 {
    CORE_COLORS[core % CORE_COLORS.len()]
}

/// Draws a panel with room for `size` inside, and gives the corner of that room.
fn panel<D: DrawTarget<Color = Rgb888>>(target: &mut D, corner: Point, size: Point) -> Result<Point, D::Error> {
    target.fill_solid(&Rectangle::with_corners(corner, corner + size + Point::new_equal(2 * PADDING - 1)), PANEL)?;
    Ok(corner + Point::new(PADDING, PADDING + 1))
}

fn text<D: DrawTarget<Color = Rgb888>>(
    target: &mut D,
    at: Point,
    ink: Rgb888,
    text: fmt::Arguments,
) -> Result<(), D::Error> {
    let mut line = heapless::String::<128>::new();
    // A line that is too long is cut short.
    let _ = line.write_fmt(text);
    Text::with_baseline(&line, at, MonoTextStyle::new(&FONT, ink), Baseline::Top).draw(target).map(drop)
}
