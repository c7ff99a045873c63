//! virtio-serial: a lossless byte stream to one client at a time, on a named port of a multiport console.

mod queues;

use queues::{SHORT_WRITE_BYTES, SerialQueues, Wanted};

use crate::device::Device;
use crate::{Error, Kernel};

/// The most that one buffer hands to the device, so that a timeout measures progress and not the size of a write.
const LONG_WRITE_BYTES: usize = 4 << 20;

/// One named port of a virtio console, such as QEMU's `-device virtserialport,name=NAME`.
///
/// When a client leaves, one call returns [`Error::Disconnected`], and all that was on its way in either direction is
/// dropped. virtio does not order data against that news, so this includes whatever the next client has sent by then:
/// a protocol should have the client repeat its greeting until it is answered.
pub struct Serial<K: Kernel> {
    device: Device<K, SerialQueues<K>>,
}

impl<K: Kernel> Serial<K> {
    /// Resets the device and starts it. The port called `name` may have any number below 64, and may appear later.
    pub fn new(kernel: K, transport: K::Transport, name: &'static str) -> Result<Self, Error> {
        // Queues are set up before the device names its ports, so begin with the likeliest.
        Ok(Self { device: Device::start(kernel, transport, Wanted { name, port: 1 })? })
    }

    /// Takes in the device's news, and says whether a client is connected.
    pub fn is_connected(&mut self) -> Result<bool, Error> {
        let result = self.device.with(SerialQueues::update);
        self.settle(result)
    }

    /// Fills the start of `buffer` with what has arrived, and returns how much that was. Never waits.
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        let result = self.device.with(|queues| queues.update().and_then(|_| queues.read(buffer)));
        self.settle(result)
    }

    /// Sends all of `bytes`. Gives up if the client takes no 4 MiB of them within `timeout_ns`.
    ///
    /// Up to 4 KiB are copied, and sent while the caller goes on. The device reads more than that in place.
    pub fn write(&mut self, bytes: &[u8], timeout_ns: u64) -> Result<(), Error> {
        let result = bytes.chunks(LONG_WRITE_BYTES).try_for_each(|piece| self.write_piece(piece, timeout_ns));
        self.settle(result)
    }

    fn write_piece(&mut self, piece: &[u8], timeout_ns: u64) -> Result<(), Error> {
        let slot = self.device.wait_for(timeout_ns, SerialQueues::slot_to_send)?;
        if piece.len() <= SHORT_WRITE_BYTES {
            return self.device.with(|queues| queues.send.lend(slot, &[piece], 0));
        }
        let is_sent = |queues: &mut SerialQueues<K>| {
            queues.slot_to_send()?;
            Ok((!queues.send.is_lent(slot)).then_some(()))
        };
        self.device.send_in_place(|queues| &mut queues.send, (slot, &[], piece, 0), timeout_ns, is_sent)
    }

    /// Starts afresh if the client has left or the port has turned up under another number.
    ///
    /// Only a reset empties the queues: QEMU never returns a buffer that it was sending when the client left.
    fn settle<T>(&mut self, result: Result<T, Error>) -> Result<T, Error> {
        if let Some(port) = self.device.running().and_then(|queues| queues.restart_on) {
            self.device.plan.port = port;
            self.device.stop()?;
        }
        if self.device.running().is_none() && matches!(result, Ok(_) | Err(Error::Disconnected)) {
            self.device.with(SerialQueues::update)?;
        }
        self.device.kick();
        result
    }
}
