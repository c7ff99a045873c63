//! What the service needs from the machine under it.

use core::fmt;

use smalti_render::Executor;
use virtio_drivers::Hal;
use virtio_drivers::transport::{DeviceType, Transport};

use crate::display::Framebuffer;

/// Cores, a clock and a console: what a guest and host threads both have.
pub trait Machine: Sync {
    /// Runs tasks on all cores. Its clock is the machine's.
    fn executor(&self) -> &dyn Executor;

    /// The number of the calling core, from zero, where the machine can tell.
    fn core_index(&self) -> usize {
        0
    }

    /// A monotonic clock in nanoseconds.
    fn now_ns(&self) -> u64 {
        self.executor().now_ns()
    }

    /// Rests the calling core until [`now_ns`](Self::now_ns) reaches `deadline_ns`, or until a virtio device or
    /// the serial port has news. May return early for no reason.
    fn sleep_until(&self, deadline_ns: u64);

    /// Sends bytes, unchanged, to the serial port.
    fn write_serial(&self, bytes: &[u8]);

    /// The next byte from the serial port, if one is waiting.
    fn read_serial(&self) -> Option<u8>;

    /// Prints text on the serial port, with the line endings that a terminal wants.
    fn print(&self, text: fmt::Arguments<'_>) {
        // The writer never fails, and there is nowhere to report a `Display` that does.
        let _ = fmt::write(&mut Terminal(self), text);
    }
}

/// A machine with devices, which the guest has to itself.
pub trait Platform: Machine {
    /// How drivers get memory that devices can reach.
    type Hal: Hal;
    /// How drivers reach a virtio device.
    type Transport: Transport;

    /// Opens the `index`th virtio device of a kind, which must not be open already. Dropping it resets the device.
    fn open_virtio(&self, kind: DeviceType, index: usize) -> Option<Self::Transport>;

    /// Prints test results: through semihosting or the debug console where there is one, else on the serial port.
    fn report(&self, text: fmt::Arguments<'_>);

    /// Ends the guest with a verdict, or halts where the machine cannot be switched off.
    fn exit(&self, success: bool) -> !;

    /// Says why the guest cannot go on, where a client will see it, and ends it.
    fn fail(&self, cause: fmt::Arguments<'_>) -> ! {
        self.report(format_args!("fatal: {cause}\n"));
        self.exit(false)
    }
}

/// What the kernel hands over, once.
pub struct Boot<'m> {
    /// The kernel's command line.
    pub arguments: &'m str,
    /// All free RAM. Devices must be able to reach it.
    pub memory: &'m mut [u8],
    /// The initial RAM disk, aligned to four bytes; empty if there is none.
    pub initrd: &'m [u8],
    /// The firmware's framebuffer, used when there is no virtio-gpu device.
    pub framebuffer: Option<Framebuffer<'m>>,
    /// Whether an emulator interprets the CPU, which makes one integer lane faster than vectors.
    pub emulated: bool,
}

struct Terminal<'a, M: ?Sized>(&'a M);

impl<M: Machine + ?Sized> fmt::Write for Terminal<'_, M> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for (index, line) in text.split('\n').enumerate() {
            if index > 0 {
                self.0.write_serial(b"\r\n");
            }
            self.0.write_serial(line.as_bytes());
        }
        Ok(())
    }
}
