//! The control and cursor queues: any command in, its reply out.

use bytemuck::{bytes_of, pod_read_unaligned};
use virtio_drivers::transport::Transport;

use super::wire::{Command, Cursor, FEATURE_EDID, FEATURE_VIRGL, FLAG_FENCE, Header, Refusal};
use crate::device::{Device, Queues};
use crate::ring::{Done, Ring, Shape};
use crate::{Error, Kernel};

/// QEMU's queues on PCI, which are the smallest known.
const CONTROL_DESCRIPTORS: usize = 64;
const CURSOR_DESCRIPTORS: usize = 16;

const SLOTS: usize = CONTROL_DESCRIPTORS / 2;
const HEADER_BYTES: usize = size_of::<Header>();
const CONTROL: Shape = Shape { slots: SLOTS, request_bytes: 256, reply_bytes: 2048 };
const CURSOR: Shape = Shape { slots: CURSOR_DESCRIPTORS, request_bytes: 64, reply_bytes: 0 };

/// A command with all that sending it takes.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The command's number, fence and context.
    pub header: Header,
    /// What follows the header: up to 232 bytes.
    pub body: &'a [u8],
    /// The number of the reply that means success.
    pub reply_kind: u32,
    /// How many bytes may follow the reply's header: up to 2,024.
    pub reply_bytes: usize,
}

impl<'a, C: Command> From<&'a C> for Request<'a> {
    fn from(command: &'a C) -> Self {
        let header = Header { kind: C::KIND, ..Header::default() };
        Self { header, body: bytes_of(command), reply_kind: C::REPLY, reply_bytes: C::REPLY_BYTES }
    }
}

impl Request<'_> {
    /// Has the device answer only when the work is done. Take `id` from [`Gpu::next_fence`].
    pub fn fenced(self, id: u64) -> Self {
        Self { header: Header { flags: self.header.flags | FLAG_FENCE, fence: id, ..self.header }, ..self }
    }

    /// Addresses a 3D context.
    pub fn in_context(self, context: u32) -> Self {
        Self { header: Header { context, ..self.header }, ..self }
    }
}

/// A command on its way. It holds one of [`Gpu::SLOTS`] until it is given to [`Gpu::finish`] or [`Gpu::wait`].
#[derive(Debug)]
#[must_use = "the command's slot stays taken until it is finished"]
pub struct Ticket {
    slot: usize,
    resets: u32,
    header: Header,
    reply_kind: u32,
}

/// What the device answered.
#[derive(Clone, Copy, Debug)]
pub struct Reply<'a> {
    /// The reply's number and fence.
    pub header: Header,
    /// What follows the header.
    pub body: &'a [u8],
    /// How many commands the device had answered before this one since it was started.
    pub order: u64,
}

#[derive(Clone, Copy)]
enum Slot {
    Free,
    Sent,
    Answered { len: usize, order: u64 },
}

struct GpuQueues<K: Kernel> {
    control: Ring<K::Hal, CONTROL_DESCRIPTORS>,
    cursor: Ring<K::Hal, CURSOR_DESCRIPTORS>,
    slots: [Slot; SLOTS],
    answered: u64,
}

impl<K: Kernel> Queues<K> for GpuQueues<K> {
    const FEATURES: u64 = FEATURE_VIRGL | FEATURE_EDID;
    type Plan = ();

    fn new(transport: &mut K::Transport, _features: u64, (): ()) -> Result<Self, Error> {
        let (control, cursor) = (Ring::new(transport, 0, CONTROL)?, Ring::new(transport, 1, CURSOR)?);
        Ok(Self { control, cursor, slots: [Slot::Free; SLOTS], answered: 0 })
    }

    fn kick(&mut self, transport: &mut K::Transport, again: bool) {
        self.control.kick(transport, again);
        self.cursor.kick(transport, again);
    }
}

impl<K: Kernel> GpuQueues<K> {
    /// A free slot, with no earlier reply left in it to pass for a new one.
    fn clean_slot(&mut self) -> Result<usize, Error> {
        let slot = self.slots.iter().position(|slot| matches!(slot, Slot::Free)).ok_or(Error::Busy)?;
        self.control.reply(Done { slot, len: HEADER_BYTES }).fill(0);
        Ok(slot)
    }

    /// Collects replies, in whatever order they come. If that of `slot` is there, frees the slot and describes it.
    fn collect(&mut self, slot: usize) -> Result<Option<(Done, u64)>, Error> {
        while let Some(Done { slot, len }) = self.control.take_back()? {
            if len < HEADER_BYTES {
                return Err(Error::Broken("reported a length too short for a reply"));
            }
            self.slots[slot] = Slot::Answered { len, order: self.answered };
            self.answered += 1;
        }
        let Slot::Answered { len, order } = self.slots[slot] else { return Ok(None) };
        self.slots[slot] = Slot::Free;
        Ok(Some((Done { slot, len }, order)))
    }
}

/// A virtio-gpu device. EDID and VirGL are negotiated if they are offered.
///
/// A fault resets the device, which then forgets every resource: [`resets`](Self::resets) tells when that has happened.
pub struct Gpu<K: Kernel> {
    device: Device<K, GpuQueues<K>>,
    last_fence: u64,
    last_resource: u32,
}

impl<K: Kernel> Gpu<K> {
    /// How many commands can be on their way at once. That many fill the ring.
    pub const SLOTS: usize = SLOTS;

    /// Resets the device and starts it.
    pub fn new(kernel: K, transport: K::Transport) -> Result<Self, Error> {
        Ok(Self { device: Device::start(kernel, transport, ())?, last_fence: 0, last_resource: 0 })
    }

    /// Whether a feature, such as [`FEATURE_EDID`], was negotiated.
    pub fn has_feature(&self, feature: u64) -> bool {
        self.device.features & feature == feature
    }

    /// Resets the device. The next command starts it again.
    pub fn reset(&mut self) -> Result<(), Error> {
        self.device.stop()
    }

    /// How often the device has been reset. Resources do not survive a change of this number.
    pub fn resets(&self) -> u32 {
        self.device.resets
    }

    /// A fence id above all that this function gave before.
    pub fn next_fence(&mut self) -> u64 {
        self.last_fence += 1;
        self.last_fence
    }

    /// A resource id that this function has not given in its last four billion calls.
    pub fn next_resource(&mut self) -> u32 {
        self.last_resource = self.last_resource.checked_add(1).unwrap_or(1);
        self.last_resource
    }

    /// Sends a command and waits for it to succeed. Returns what follows the reply's header.
    pub fn call<'a>(&mut self, request: impl Into<Request<'a>>) -> Result<&[u8], Error> {
        self.call_with(request, &[])
    }

    /// As [`call`](Self::call), with `payload` after the command's body. The device reads it in place.
    pub fn call_with<'a>(&mut self, request: impl Into<Request<'a>>, payload: &[u8]) -> Result<&[u8], Error> {
        self.exchange(request.into(), payload)
    }

    /// Apart from `call_with`, so that there is one copy for all commands.
    fn exchange(&mut self, request: Request<'_>, payload: &[u8]) -> Result<&[u8], Error> {
        let Request { header, body, reply_kind, reply_bytes } = request;
        let slot = self.device.with(GpuQueues::clean_slot)?;
        let chain = (slot, &[bytes_of(&header), body][..], payload, HEADER_BYTES.saturating_add(reply_bytes));
        let timeout_ns = self.device.kernel.timeout_ns();
        let answer = self.device.send_in_place(
            |queues| &mut queues.control,
            chain,
            timeout_ns,
            |queues| queues.collect(slot),
        )?;
        self.judge(answer, header, reply_kind)
    }

    /// Queues a command without waiting. The device hears of it at the next [`kick`](Self::kick) or wait.
    pub fn submit<'a>(&mut self, request: impl Into<Request<'a>>) -> Result<Ticket, Error> {
        self.enqueue(request.into())
    }

    fn enqueue(&mut self, Request { header, body, reply_kind, reply_bytes }: Request<'_>) -> Result<Ticket, Error> {
        let slot = self.device.with(|queues| {
            let slot = queues.clean_slot()?;
            queues.control.lend(slot, &[bytes_of(&header), body], HEADER_BYTES.saturating_add(reply_bytes))?;
            queues.slots[slot] = Slot::Sent;
            Ok(slot)
        })?;
        Ok(Ticket { slot, resets: self.resets(), header, reply_kind })
    }

    /// Tells the device of the commands submitted since the last kick.
    pub fn kick(&mut self) {
        self.device.kick();
    }

    /// Waits for a submitted command to succeed. Returns what follows the reply's header.
    pub fn finish(&mut self, ticket: Ticket) -> Result<&[u8], Error> {
        let answer = self.answer_to(&ticket)?;
        self.judge(answer, ticket.header, ticket.reply_kind)
    }

    /// Waits for the reply to a submitted command, and returns it whatever it says.
    pub fn wait(&mut self, ticket: Ticket) -> Result<Reply<'_>, Error> {
        let answer = self.answer_to(&ticket)?;
        self.reply(answer)
    }

    /// Sends `UPDATE_CURSOR` or `MOVE_CURSOR`. Waits only if the cursor queue is full.
    pub fn send_cursor(&mut self, kind: u32, cursor: &Cursor) -> Result<(), Error> {
        let header = Header { kind, ..Header::default() };
        self.device.wait(|queues| {
            let slot = queues.cursor.free_slot()?;
            slot.map(|slot| queues.cursor.lend(slot, &[bytes_of(&header), bytes_of(cursor)], 0)).transpose()
        })
    }

    /// Waits until the device has taken every cursor command.
    pub fn finish_cursor(&mut self) -> Result<(), Error> {
        self.device.wait(|queues| {
            queues.cursor.free_slot()?;
            Ok((0..CURSOR.slots).all(|slot| !queues.cursor.is_lent(slot)).then_some(()))
        })
    }

    /// Reads a word of the device's configuration.
    pub fn read_config(&self, offset: usize) -> Result<u32, Error> {
        Ok(self.device.transport.read_config_space(offset)?)
    }

    pub(super) fn write_config(&mut self, offset: usize, value: u32) -> Result<(), Error> {
        Ok(self.device.transport.write_config_space(offset, value)?)
    }

    fn answer_to(&mut self, ticket: &Ticket) -> Result<(Done, u64), Error> {
        if ticket.resets != self.resets() {
            return Err(Error::Abandoned);
        }
        self.device.wait(|queues| queues.collect(ticket.slot))
    }

    fn reply(&mut self, (done, order): (Done, u64)) -> Result<Reply<'_>, Error> {
        let queues = self.device.running().ok_or(Error::Abandoned)?;
        let (header, body) = queues.control.reply(done).split_at(HEADER_BYTES);
        Ok(Reply { header: pod_read_unaligned(header), body, order })
    }

    fn judge(&mut self, answer: (Done, u64), request: Header, success: u32) -> Result<&[u8], Error> {
        let reply = self.reply(answer)?.header;
        let is_echoed = reply.flags & FLAG_FENCE != 0 && reply.fence == request.fence;
        let error = match Refusal::from_reply(reply.kind) {
            Some(reason) => Error::Refused { command: request.kind, reason },
            None if reply.kind != success => Error::Broken("gave a reply of the wrong type"),
            None if request.flags & FLAG_FENCE != 0 && !is_echoed => Error::Broken("did not echo a fence"),
            None => return Ok(self.reply(answer)?.body),
        };
        Err(self.device.fail(error))
    }
}
