//! The stream of bytes between the service and one client at a time.

use smalti_drivers::serial::Serial;
use smalti_drivers::{Error, Kernel};

use crate::Machine;

/// How long a message may pause on a UART, where nothing else tells that its sender has gone.
const UART_PATIENCE_NS: u64 = 2_000_000_000;
/// How long to keep looking for a UART's next byte before resting, since its FIFO is only a few bytes deep.
const UART_SPIN_NS: u64 = 2_000_000;
/// The longest rest while waiting. News from a device ends it early.
const REST_NS: u64 = 250_000_000;

/// Why bytes stopped moving.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    /// The client has gone, and another may come.
    #[error("the client has gone")]
    Closed,
    /// The rest of a message did not come.
    #[error("the request stopped in the middle")]
    Stalled,
    /// There will be no more clients.
    #[error("the link has ended")]
    Ended,
}

/// A way for requests to come in and replies to go out.
pub trait Link {
    /// Waits for a client.
    fn accept(&mut self) -> Result<(), LinkError> {
        Ok(())
    }

    /// Waits for at least one byte, fills the start of `bytes`, and says how much that was.
    fn read(&mut self, bytes: &mut [u8], within_message: bool) -> Result<usize, LinkError>;

    /// Sends all of `bytes`.
    fn write(&mut self, bytes: &[u8]) -> Result<(), LinkError>;
}

/// A virtio-serial port.
pub(crate) struct Port<'m, K: Kernel> {
    pub serial: Serial<K>,
    pub machine: &'m dyn Machine,
}

impl<K: Kernel> Port<'_, K> {
    fn wait_for<T>(
        &mut self,
        mut look: impl FnMut(&mut Serial<K>) -> Result<Option<T>, Error>,
    ) -> Result<T, LinkError> {
        loop {
            match look(&mut self.serial) {
                Ok(Some(found)) => return Ok(found),
                Ok(None) => self.machine.sleep_until(self.machine.now_ns() + REST_NS),
                Err(error) => return Err(self.lost(error)),
            }
        }
    }

    /// After any error the driver starts the device again, which a client must take as a new connection.
    fn lost(&self, error: Error) -> LinkError {
        if error != Error::Disconnected {
            self.machine.print(format_args!("smalti: virtio-serial: {error}\n"));
            self.machine.sleep_until(self.machine.now_ns() + REST_NS);
        }
        LinkError::Closed
    }
}

impl<K: Kernel> Link for Port<'_, K> {
    fn accept(&mut self) -> Result<(), LinkError> {
        self.wait_for(|serial| Ok(serial.is_connected()?.then_some(())))
    }

    fn read(&mut self, bytes: &mut [u8], _within_message: bool) -> Result<usize, LinkError> {
        self.wait_for(|serial| Ok(Some(serial.read(bytes)?).filter(|&count| count > 0)))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), LinkError> {
        self.serial.write(bytes, u64::MAX).map_err(|error| self.lost(error))
    }
}

/// The machine's serial port.
pub(crate) struct Uart<'m>(pub &'m dyn Machine);

impl Link for Uart<'_> {
    fn read(&mut self, bytes: &mut [u8], within_message: bool) -> Result<usize, LinkError> {
        let start = self.0.now_ns();
        loop {
            let count = bytes.iter_mut().map_while(|byte| self.0.read_serial().map(|read| *byte = read)).count();
            let now = self.0.now_ns();
            match now - start {
                _ if count > 0 => return Ok(count),
                UART_PATIENCE_NS.. if within_message => return Err(LinkError::Stalled),
                UART_SPIN_NS.. => self.0.sleep_until(now + REST_NS),
                _ => core::hint::spin_loop(),
            }
        }
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), LinkError> {
        self.0.write_serial(bytes);
        Ok(())
    }
}
