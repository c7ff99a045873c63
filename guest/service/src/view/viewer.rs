//! The viewer's loop: take input, draw if anything has changed, and sleep.

use embedded_graphics::geometry::Size;
use smalti_drivers::input::Event;
use smalti_protocol::request::Renderer;
use smalti_render::glam::IVec2;
use smalti_render::{MAX_PICTURE_SIZE, Surface};

use super::input::{Input, Key};
use super::meter::{Meter, Reading};
use super::overlay::{self, Milliseconds, Overlay};
use super::panels::Panels;
use super::subject::Subject;
use super::terminal::{Decoder, Preview};
use super::{DEFAULT_SIZE, ViewError, cursor, damage};
use crate::Machine;
use crate::canvas::{Canvas, CanvasError};
use crate::display::DisplayError;

const MILLISECOND: u64 = 1_000_000;
const FRAME_NS: u64 = 16_666_667;
/// Time runs slow when frames take longer than this, so that nothing jumps.
const LONGEST_STEP_NS: u64 = 200 * MILLISECOND;
/// A picture that has not changed for this long is at rest.
const SETTLING_NS: u64 = 250 * MILLISECOND;
/// Devices wake a resting viewer; this is for a serial port that cannot.
const REST_NS: u64 = 100 * MILLISECOND;
/// How often the figures are renewed.
const READING_NS: u64 = 500 * MILLISECOND;
/// How often a picture that never rests is sent to the terminal.
const PREVIEW_NS: u64 = 5000 * MILLISECOND;
/// A picture that does not fit in memory is halved, down to this width.
const LEAST_WIDTH: u32 = 160;

pub struct Viewer<'a, 'c, 's> {
    machine: &'a dyn Machine,
    canvas: Canvas<'c>,
    subject: Subject<'s>,
    name: &'a str,
    fixed_size: Option<Size>,
    /// The size last asked for, which the picture has if memory allows.
    wanted_size: Size,
    has_display: bool,
    input: Input,
    decoder: Decoder,
    meter: Meter<'a>,
    reading: Option<Reading>,
    shows_overlay: bool,
    wants_checksum: bool,
    /// Where the display's pointer is, if it is shown.
    cursor: Option<IVec2>,
    /// When the picture last changed.
    changed_ns: u64,
    /// When to send the picture to the terminal at the latest, if it has not been sent yet.
    preview_due_ns: Option<u64>,
}

impl<'a, 'c, 's> Viewer<'a, 'c, 's> {
    pub fn new(
        machine: &'a dyn Machine,
        mut canvas: Canvas<'c>,
        subject: Subject<'s>,
        name: &'a str,
        fixed_size: Option<Size>,
    ) -> Self {
        Self {
            machine,
            has_display: canvas.screen.display().name() != "none",
            canvas,
            subject,
            name,
            fixed_size,
            wanted_size: Size::zero(),
            input: Input::default(),
            decoder: Decoder::default(),
            meter: Meter::new(machine),
            reading: None,
            shows_overlay: true,
            wants_checksum: true,
            cursor: None,
            changed_ns: 0,
            preview_due_ns: None,
        }
    }

    /// Runs until the user quits.
    pub fn run(&mut self, events: &mut dyn FnMut() -> Option<Event>) -> Result<(), ViewError> {
        self.follow_window();
        self.draw()?;
        // The first frame also meshed the world, which says nothing of the frames to come.
        self.reading = None;
        self.meter.restart();
        let mut last_ns = self.machine.now_ns();
        loop {
            self.gather(events)?;
            while self.machine.now_ns() < last_ns + FRAME_NS {
                self.machine.sleep_until(last_ns + FRAME_NS);
                self.gather(events)?;
            }
            if self.input.gestures.presses.contains(&Key::Quit) {
                return Ok(());
            }

            let now_ns = self.machine.now_ns();
            let seconds = (now_ns - last_ns).min(LONGEST_STEP_NS) as f32 * 1e-9;
            // The first frames are drawn even if nothing moves, to find the frame rate.
            let is_timing = self.reading.is_none();
            let has_changed = self.subject.update(&self.input, seconds) | self.obey_keys() | self.follow_window();
            self.input.expire(now_ns);
            last_ns = now_ns;

            if has_changed || is_timing {
                self.draw()?;
            }
            let is_at_rest = self.machine.now_ns() > self.changed_ns + SETTLING_NS && !self.input.is_any_held();
            if self.preview_due_ns.is_some_and(|due_ns| is_at_rest || now_ns > due_ns) {
                self.send_preview()?;
            }
            if is_at_rest {
                self.machine.sleep_until(now_ns + REST_NS);
                self.meter.restart();
                last_ns = self.machine.now_ns().saturating_sub(FRAME_NS);
            }
        }
    }

    fn gather(&mut self, events: &mut dyn FnMut() -> Option<Event>) -> Result<(), DisplayError> {
        while let Some(event) = events() {
            self.input.apply(event, self.canvas.screen.size());
        }
        while let Some(byte) = self.machine.read_serial() {
            if let Some(key) = self.decoder.push(byte) {
                self.input.tap(key, self.machine.now_ns());
            }
        }

        // A mouse that turns the player's head has no place on the screen.
        let wanted = self.input.pointer.filter(|_| self.input.is_pointing || !self.subject.is_first_person());
        let (before, display) = (core::mem::replace(&mut self.cursor, wanted), self.canvas.screen.display());
        if before.is_some() != wanted.is_some() {
            display.set_cursor(wanted.map(|_| cursor::image()).as_ref(), (0, 0))?;
        }
        match wanted {
            Some(place) if before != wanted => display.move_cursor(place.x as u32, place.y as u32),
            _ => Ok(()),
        }
    }

    /// Says whether there was a key that may change the overlay.
    fn obey_keys(&mut self) -> bool {
        let gestures = &self.input.gestures;
        for key in &gestures.presses {
            match key {
                Key::Overlay => self.shows_overlay ^= true,
                Key::Tiles => self.meter.watches_tiles ^= true,
                Key::Checksum => self.wants_checksum = true,
                _ => {}
            }
        }
        !gestures.presses.is_empty() || gestures.wheel != 0
    }

    /// Says whether the picture should have a new size.
    fn follow_window(&mut self) -> bool {
        let size = self.fixed_size.or(self.canvas.screen.display().preferred_size()).unwrap_or(DEFAULT_SIZE);
        let size = size.component_min(Size::new_equal(MAX_PICTURE_SIZE));
        let is_new = core::mem::replace(&mut self.wanted_size, size) != size;
        if is_new {
            self.canvas.screen.release();
        }
        is_new
    }

    /// Draws the scene in the back frame, at the largest size that works, and counts its triangles.
    fn render(&mut self) -> Result<u64, ViewError> {
        let mut size = Some(self.canvas.screen.size()).filter(|size| size.width > 0).unwrap_or(self.wanted_size);
        loop {
            let drawn = match self.canvas.screen.resize(size) {
                Ok(()) => {
                    let aspect = size.width as f32 / size.height as f32;
                    self.subject.frame(aspect, &self.meter, |frame, layout| {
                        self.canvas.follow_mesh_layout(layout)?;
                        self.canvas.draw(frame, &self.meter)
                    })?
                }
                Err(error) => Err(error.into()),
            };
            match drawn {
                Err(CanvasError::Display(error)) if size.width / 2 >= LEAST_WIDTH => {
                    self.machine.print(format_args!("smalti: halving {}x{}: {error}\n", size.width, size.height));
                    size = (size / 2).component_max(Size::new_equal(1));
                }
                drawn => return Ok(drawn?.binned),
            }
        }
    }

    fn draw(&mut self) -> Result<(), ViewError> {
        let (start_ns, size_before) = (self.machine.now_ns(), self.canvas.screen.size());
        let triangles = self.render()?;
        self.meter.count_frame(self.machine.now_ns() - start_ns);
        if self.meter.elapsed_ns() >= READING_NS {
            self.reading = Some(self.meter.read());
        }

        let size @ Size { width, height } = self.canvas.screen.size();
        let is_software = self.canvas.renderer() == Renderer::Software;
        let pixels = if self.wants_checksum { self.canvas.drawn()? } else { self.canvas.screen.back() };
        let mut surface = Surface::new(pixels, width, height, width).map_err(CanvasError::from)?;
        let checksum = core::mem::take(&mut self.wants_checksum).then(|| surface.checksum());
        if self.has_display && is_software && self.meter.watches_tiles {
            let Ok(()) = overlay::draw_tiles(&mut surface, self.meter.tile_cores());
        }
        if self.has_display && self.shows_overlay {
            let reading = &self.reading.clone().unwrap_or_else(|| self.meter.peek());
            let (status, help) = (format_args!("{width}x{height}   {}", self.subject), self.subject.help());
            let mut panels = Panels::new(surface);
            let Ok(()) = Overlay { reading, triangles, status, help, has_crosshair: self.subject.is_first_person() }
                .draw(&mut panels);
            panels.filled.into_iter().try_for_each(|panel| self.canvas.overlay(panel))?;
        }
        let frames = self.canvas.screen.both().filter(|_| is_software && size == size_before);
        let damage = frames.map(|(front, back)| damage::between(front, back, width as usize));
        self.canvas.present(damage)?;

        if let Some(checksum) = checksum {
            self.canvas.finish()?;
            self.print_checksum(checksum);
        }
        self.changed_ns = self.machine.now_ns();
        if !self.has_display {
            self.preview_due_ns.get_or_insert(self.changed_ns + PREVIEW_NS);
        }
        Ok(())
    }

    fn print_checksum(&mut self, checksum: u32) {
        let (Size { width, height }, display) = (self.canvas.screen.size(), self.canvas.screen.display().name());
        let (name, status) = (self.name, &self.subject);
        self.machine.print(format_args!(
            "smalti: {name} at {width}x{height}, display {display}, {status}, checksum {checksum:08x}\n"
        ));
    }

    fn send_preview(&mut self) -> Result<(), CanvasError> {
        let size = self.canvas.screen.size();
        let pixels = self.canvas.pixels()?;
        self.machine.print(format_args!("{}", Preview { pixels, size }));
        let checksum = Surface::new(pixels, size.width, size.height, size.width)?.checksum();
        self.print_checksum(checksum);

        let Reading { frame_ns, frames_a_second, .. } = self.reading.clone().unwrap_or_else(|| self.meter.peek());
        self.machine
            .print(format_args!("smalti: {frames_a_second} frames a second, {} each\n", Milliseconds(frame_ns)));
        self.subject.help().iter().for_each(|line| self.machine.print(format_args!("{line}\n")));
        self.preview_due_ns = None;
        self.meter.restart();
        Ok(())
    }
}
