//! The serial port, the host's debug console, and the last words of a failing guest.

use core::fmt::{self, Write};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicUsize};

use embedded_graphics::mono_font::{MonoTextStyle, ascii::FONT_10X20};
use embedded_graphics::pixelcolor::BinaryColor;
use embedded_graphics::prelude::*;
use embedded_graphics::text::{Baseline, Text};
use heapless::String;

use super::uart::Serial;
use super::{BootCell, arch, core_index, layout};
use crate::FATAL_PREFIX;
use crate::inventory::{Framebuffer, Inventory};

static SERIAL: BootCell<Option<Serial>> = BootCell::new(None);
static SCREEN: BootCell<Option<Framebuffer>> = BootCell::new(None);
static INPUT_IS_AWAITED: AtomicBool = AtomicBool::new(false);

/// # Safety
///
/// No other core may have started, and the inventory must be true.
pub(super) unsafe fn open(inventory: &Inventory) {
    // SAFETY: the caller's promise; `boot` maps both devices.
    unsafe {
        SERIAL.set(inventory.uart.and_then(|uart| Serial::open(uart)));
        SCREEN.set(inventory.framebuffer);
    }
}

#[cfg(target_arch = "x86_64")]
pub(super) fn has_screen() -> bool {
    SCREEN.get().is_some()
}

/// Sends bytes, unchanged, to the serial port, or to the firmware's console if no UART is known.
pub fn write_serial(bytes: &[u8]) {
    match *SERIAL.get() {
        Some(serial) => bytes.iter().for_each(|&byte| serial.write(byte)),
        None => arch::write_firmware_console(bytes),
    }
}

/// The next byte from the serial port. After `None`, a byte ends the next [`wait_for_device`](super::wait_for_device).
pub fn read_serial() -> Option<u8> {
    let byte = SERIAL.get().and_then(Serial::read);
    INPUT_IS_AWAITED.store(byte.is_none(), Relaxed);
    byte
}

/// Runs `sleep` with the serial port's interrupt on, unless nobody is reading, when a stray byte would keep it raised.
pub(super) fn sleep_until_input(sleep: impl FnOnce()) {
    let Some(serial) = SERIAL.get().filter(|_| INPUT_IS_AWAITED.swap(false, Relaxed)) else { return sleep() };
    serial.interrupt_on_input(true);
    sleep();
    serial.interrupt_on_input(false);
}

/// Prints through semihosting or the debug console where there is one, and otherwise on the serial port.
pub fn report(text: fmt::Arguments<'_>) {
    // Nothing could be told of a failure.
    _ = Report.write_fmt(text);
}

struct Report;

impl Write for Report {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if !arch::write_debug_console(text.as_bytes()) {
            for byte in text.bytes() {
                write_serial(if byte == b'\n' { b"\r\n" } else { core::slice::from_ref(&byte) });
            }
        }
        Ok(())
    }
}

/// Reports the calling core and `cause` on one line, and ends the guest with a failure.
pub fn fatal(cause: fmt::Arguments<'_>) -> ! {
    const NOBODY: usize = usize::MAX;
    static REPORTER: AtomicUsize = AtomicUsize::new(NOBODY);
    match REPORTER.compare_exchange(NOBODY, core_index(), Relaxed, Relaxed) {
        Ok(_) => {
            let mut line = Line(String::new());
            // A cause that is too long is cut.
            _ = write!(line, "{FATAL_PREFIX}core {}: {cause}", core_index());
            report(format_args!("\n{}\n", line.0));
            if let Some(framebuffer) = *SCREEN.get() {
                Screen(framebuffer).show(&line.0);
            }
        }
        // The report itself failed.
        Err(reporter) if reporter == core_index() => {}
        Err(_) => loop {
            super::park();
        },
    }
    arch::exit(1)
}

/// Reports a trap at `pc`. `address` is the one whose access failed, if the trap has one.
pub(super) fn trap(cause: &str, pc: u64, address: Option<u64>) -> ! {
    let offset = pc.wrapping_sub(layout::kernel().start);
    match address {
        Some(address) if layout::guard(core_index()).contains(&address) => {
            fatal(format_args!("stack overflow at pc {pc:#x} (kernel+{offset:#x})"))
        }
        Some(address) => fatal(format_args!("{cause} on address {address:#x} at pc {pc:#x} (kernel+{offset:#x})")),
        None => fatal(format_args!("{cause} at pc {pc:#x} (kernel+{offset:#x})")),
    }
}

struct Line(String<512>);

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.chars().try_for_each(|letter| self.0.write_char(if letter == '\n' { ' ' } else { letter }))
    }
}

/// Black and white on any framebuffer, for a PC that has no serial port.
struct Screen(Framebuffer);

impl Screen {
    fn show(mut self, line: &str) {
        let cell = FONT_10X20.character_size;
        let mut style = MonoTextStyle::new(&FONT_10X20, BinaryColor::On);
        style.background_color = Some(BinaryColor::Off);
        let columns = (self.0.width / cell.width).max(1) as usize;
        for (row, text) in (0..).zip(line.as_bytes().chunks(columns).flat_map(str::from_utf8)) {
            let Ok(_) = Text::with_baseline(text, Point::new(0, row * cell.height as i32), style, Baseline::Top)
                .draw(&mut self);
        }
    }
}

impl OriginDimensions for Screen {
    fn size(&self) -> Size {
        Size::new(self.0.width, self.0.height)
    }
}

impl DrawTarget for Screen {
    type Color = BinaryColor;
    type Error = core::convert::Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<BinaryColor>>>(&mut self, pixels: I) -> Result<(), Self::Error> {
        let Framebuffer { base, stride, format, .. } = self.0;
        for Pixel(point, color) in pixels {
            let address = base + point.y as u64 * u64::from(stride) + point.x as u64 * format.bytes();
            if self.bounding_box().contains(point) && address + format.bytes() <= self.0.range().end {
                // SAFETY: the pixel is inside the framebuffer; a race with its owner can only spoil a dying picture.
                unsafe { (address as *mut u8).write_bytes(0xff * u8::from(color.is_on()), format.bytes() as usize) };
            }
        }
        Ok(())
    }
}
