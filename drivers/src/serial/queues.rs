//! The queues of one port, and the control messages that open it (virtio 1.2, section 5.3.6.2).

use bytemuck::{Pod, Zeroable, bytes_of, pod_read_unaligned};

use crate::device::Queues;
use crate::ring::{Done, Ring, Shape};
use crate::{Error, Kernel};

const MULTIPORT: u64 = 1 << 1;

const DEVICE_READY: u16 = 0;
const DEVICE_ADD: u16 = 1;
const DEVICE_REMOVE: u16 = 2;
const PORT_READY: u16 = 3;
const PORT_OPEN: u16 = 6;
const PORT_NAME: u16 = 7;

/// QEMU reads this much from its socket at a time and spends a buffer on it, so larger buffers would gain nothing.
const RECEIVE_BYTES: usize = 4096;
const RECEIVE_BUFFERS: usize = 64;
pub(super) const SHORT_WRITE_BYTES: usize = 4096;
const SEND_BUFFERS: usize = 8;
const NEWS_BYTES: usize = 256;
const NEWS_BUFFERS: usize = 32;
const ORDER_BUFFERS: usize = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Control {
    port: u32,
    event: u16,
    value: u16,
}

/// The port to open, and the number that it is thought to have.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub name: &'static str,
    pub port: u32,
}

pub(super) struct SerialQueues<K: Kernel> {
    receive: Ring<K::Hal, RECEIVE_BUFFERS>,
    pub send: Ring<K::Hal, SEND_BUFFERS>,
    /// Control messages from the device.
    news: Ring<K::Hal, NEWS_BUFFERS>,
    /// Control messages to it.
    orders: Ring<K::Hal, ORDER_BUFFERS>,
    wanted: Wanted,
    /// A buffer that is partly read, and how much of it is.
    unread: Option<(Done, usize)>,
    /// One bit for each port that was announced and has not been answered.
    unanswered: u64,
    is_found: bool,
    is_open: bool,
    has_client: bool,
    /// Set when the device must be started again, to the number of the port to use then.
    pub restart_on: Option<u32>,
}

impl<K: Kernel> Queues<K> for SerialQueues<K> {
    const FEATURES: u64 = MULTIPORT;
    type Plan = Wanted;

    fn new(transport: &mut K::Transport, features: u64, wanted: Wanted) -> Result<Self, Error> {
        if features & MULTIPORT == 0 {
            return Err(Error::Unsupported("multiple ports"));
        }
        let first = if wanted.port == 0 { 0 } else { 2 * wanted.port as u16 + 2 };
        let sending = |slots, request_bytes| Shape { slots, request_bytes, reply_bytes: 0 };
        let mut queues = Self {
            receive: Ring::for_receiving(transport, first, RECEIVE_BYTES)?,
            send: Ring::new(transport, first + 1, sending(SEND_BUFFERS, SHORT_WRITE_BYTES))?,
            news: Ring::for_receiving(transport, 2, NEWS_BYTES)?,
            orders: Ring::new(transport, 3, sending(ORDER_BUFFERS, size_of::<Control>()))?,
            wanted,
            unread: None,
            unanswered: 0,
            is_found: false,
            is_open: false,
            has_client: false,
            restart_on: None,
        };
        queues.order(0, DEVICE_READY)?;
        Ok(queues)
    }

    fn kick(&mut self, transport: &mut K::Transport, again: bool) {
        self.news.kick(transport, again);
        self.receive.kick(transport, again);
        self.orders.kick(transport, again);
        self.send.kick(transport, again);
    }
}

impl<K: Kernel> SerialQueues<K> {
    /// Reads and answers control messages. Returns whether a client is connected.
    pub(super) fn update(&mut self) -> Result<bool, Error> {
        // Bounded, in case the device never stops talking.
        for _ in 0..NEWS_BUFFERS {
            let Some(done) = self.news.take_back()? else { break };
            let message = self.news.reply(done).split_at_checked(size_of::<Control>());
            let (control, name) = message.ok_or(Error::Broken("cut a control message short"))?;
            // QEMU ends a name with a zero byte.
            let is_wanted = name.strip_suffix(&[0]).unwrap_or(name) == self.wanted.name.as_bytes();
            let control = pod_read_unaligned(control);
            self.news.receive_into(done.slot)?;
            self.hear(control, is_wanted)?;
        }
        // Each answer draws up to three messages, and QEMU drops those that find no buffer: so few at a time.
        while self.unanswered != 0 && self.order(self.unanswered.trailing_zeros(), PORT_READY)? {
            self.unanswered &= self.unanswered - 1;
        }
        if self.is_found && !self.is_open {
            self.is_open = self.order(self.wanted.port, PORT_OPEN)?;
        }
        Ok(self.is_open && self.has_client)
    }

    pub(super) fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        let mut filled = 0;
        for _ in 0..RECEIVE_BUFFERS {
            let (done, start) = match self.unread.take() {
                Some(unread) => unread,
                None => match self.receive.take_back()? {
                    Some(done) => (done, 0),
                    None => break,
                },
            };
            let len = (done.len - start).min(buffer.len() - filled);
            buffer[filled..][..len].copy_from_slice(&self.receive.reply(done)[start..][..len]);
            filled += len;
            if start + len < done.len {
                self.unread = Some((done, start + len));
                break;
            }
            self.receive.receive_into(done.slot)?;
        }
        Ok(filled)
    }

    /// A free slot of the sending queue, as long as there is a client to send to.
    pub(super) fn slot_to_send(&mut self) -> Result<Option<usize>, Error> {
        if self.update()? { self.send.free_slot() } else { Err(Error::Disconnected) }
    }

    fn hear(&mut self, Control { port, event, value }: Control, has_wanted_name: bool) -> Result<(), Error> {
        let is_ours = port == self.wanted.port;
        match event {
            _ if port >= u64::BITS => {}
            DEVICE_ADD => self.unanswered |= 1 << port,
            PORT_NAME if has_wanted_name && is_ours => self.is_found = true,
            PORT_NAME if has_wanted_name && !self.is_found => self.restart_on = Some(port),
            PORT_OPEN if is_ours && value != 0 => self.has_client = true,
            PORT_OPEN | DEVICE_REMOVE if is_ours && self.is_found && self.has_client => {
                self.restart_on = Some(port);
                return Err(Error::Disconnected);
            }
            DEVICE_REMOVE if is_ours => self.restart_on = Some(port),
            PORT_OPEN if is_ours => self.has_client = false,
            _ => {}
        }
        Ok(())
    }

    /// Sends a control message if there is room for it, and says whether there was.
    fn order(&mut self, port: u32, event: u16) -> Result<bool, Error> {
        let Some(slot) = self.orders.free_slot()? else { return Ok(false) };
        self.orders.lend(slot, &[bytes_of(&Control { port, event, value: 1 })], 0)?;
        Ok(true)
    }
}
