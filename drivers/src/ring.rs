//! A virtqueue and the buffers that go through it: the only code that shares memory with a device.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::ptr::NonNull;
use core::slice;

use virtio_drivers::queue::VirtQueue;
use virtio_drivers::transport::Transport;
use virtio_drivers::{BufferDirection, Hal, PAGE_SIZE, PhysAddr};

use crate::Error;

/// The address at which a device can read `bytes`, which are not empty.
pub(crate) fn device_address<H: Hal>(bytes: &[u8]) -> PhysAddr {
    assert!(!bytes.is_empty());
    // SAFETY: the range is valid and not empty, and nothing writes to it while it is borrowed.
    unsafe { H::share(NonNull::from(bytes), BufferDirection::DriverToDevice) }
}

/// Zeroed pages that a device can reach.
pub(crate) struct Pages<H: Hal> {
    address: PhysAddr,
    start: NonNull<u8>,
    count: usize,
    hal: PhantomData<H>,
}

// SAFETY: the pages belong to no thread in particular.
unsafe impl<H: Hal> Send for Pages<H> {}

impl<H: Hal> Pages<H> {
    pub(crate) fn new(bytes: usize) -> Result<Self, Error> {
        let count = bytes.div_ceil(PAGE_SIZE);
        match H::dma_alloc(count, BufferDirection::Both) {
            (0, _) => Err(virtio_drivers::Error::DmaError.into()),
            (address, start) => Ok(Self { address, start, count, hal: PhantomData }),
        }
    }

    /// Only for pages that no device is told to write to.
    pub(crate) fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the pages are ours and initialised.
        unsafe { self.part(0, self.count * PAGE_SIZE).as_mut() }
    }

    fn part(&self, offset: usize, len: usize) -> NonNull<[u8]> {
        assert!(offset + len <= self.count * PAGE_SIZE);
        // SAFETY: the offset lies within the allocation.
        NonNull::slice_from_raw_parts(unsafe { self.start.add(offset) }, len)
    }
}

impl<H: Hal> Drop for Pages<H> {
    fn drop(&mut self) {
        // SAFETY: these are the values that `dma_alloc` took and gave.
        unsafe { H::dma_dealloc(self.address, self.start, self.count) };
    }
}

/// How a ring's memory is divided: each slot has a part for the device to read and a part for it to write.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    /// At most 64.
    pub slots: usize,
    pub request_bytes: usize,
    pub reply_bytes: usize,
}

/// The buffers of one descriptor chain. Empty ones are left out of it.
#[derive(Clone, Copy)]
struct Chain {
    slot: usize,
    request: NonNull<[u8]>,
    payload: NonNull<[u8]>,
    reply: NonNull<[u8]>,
}

impl Chain {
    /// # Safety
    ///
    /// The buffers must be valid, and `reply` not otherwise borrowed.
    unsafe fn with_buffers<R>(mut self, action: impl for<'a> FnOnce(&'a [&'a [u8]], &'a mut [&'a mut [u8]]) -> R) -> R {
        // SAFETY: the caller answers for all three.
        let (readable, mut writable) = unsafe { ([self.request.as_ref(), self.payload.as_ref()], self.reply.as_mut()) };
        let readable: heapless::Vec<&[u8], 2> = readable.into_iter().filter(|part| !part.is_empty()).collect();
        action(&readable, if writable.is_empty() { &mut [] } else { slice::from_mut(&mut writable) })
    }
}

/// A slot that the device has given back.
#[derive(Clone, Copy)]
pub(crate) struct Done {
    pub slot: usize,
    /// How much of the reply the device wrote.
    pub len: usize,
}

/// A queue of `N` descriptors. It must not be dropped while the device may still use it.
pub(crate) struct Ring<H: Hal, const N: usize> {
    queue: VirtQueue<H, N>,
    index: u16,
    pages: Pages<H>,
    shape: Shape,
    /// What the device holds, by the id of the chain's first descriptor.
    chains: [Option<Chain>; N],
    /// The same, as one bit a slot.
    lent: u64,
    has_news: bool,
}

// SAFETY: the chains point into the ring's own pages, or to payloads that are only read.
unsafe impl<H: Hal, const N: usize> Send for Ring<H, N> {}

impl<H: Hal, const N: usize> Ring<H, N> {
    pub(crate) fn new(transport: &mut impl Transport, index: u16, shape: Shape) -> Result<Self, Error> {
        if (transport.max_queue_size(index) as usize) < N {
            return Err(Error::Unsupported("queues of the usual size"));
        }
        let pages = Pages::new(shape.slots * (shape.request_bytes + shape.reply_bytes))?;
        // No EVENT_IDX: virtio-drivers can lose a notification when the index wraps.
        let queue = VirtQueue::new(transport, index, false, false)?;
        Ok(Self { queue, index, pages, shape, chains: [None; N], lent: 0, has_news: false })
    }

    /// A ring whose slots are all with the device, for it to fill.
    pub(crate) fn for_receiving(transport: &mut impl Transport, index: u16, bytes: usize) -> Result<Self, Error> {
        let mut ring = Self::new(transport, index, Shape { slots: N, request_bytes: 0, reply_bytes: bytes })?;
        (0..N).try_for_each(|slot| ring.receive_into(slot))?;
        Ok(ring)
    }

    pub(crate) fn is_lent(&self, slot: usize) -> bool {
        self.lent >> slot & 1 == 1
    }

    /// Takes back whatever the device is done with, and names a free slot. For rings that get no replies.
    pub(crate) fn free_slot(&mut self) -> Result<Option<usize>, Error> {
        while self.take_back()?.is_some() {}
        Ok(Some(self.lent.trailing_ones() as usize).filter(|&slot| slot < self.shape.slots))
    }

    pub(crate) fn receive_into(&mut self, slot: usize) -> Result<(), Error> {
        self.lend(slot, &[], self.shape.reply_bytes)
    }

    /// Copies `parts` into a slot, end to end, and hands it to the device with room for `reply_len` bytes.
    pub(crate) fn lend(&mut self, slot: usize, parts: &[&[u8]], reply_len: usize) -> Result<(), Error> {
        // SAFETY: there is no payload.
        unsafe { self.lend_with(slot, parts, &[], reply_len) }
    }

    /// As [`lend`](Self::lend), but the device also reads `payload`, where it lies.
    ///
    /// # Safety
    ///
    /// `payload` must stay valid and unchanged until the slot is taken back, or the ring is dropped or forgotten.
    pub(crate) unsafe fn lend_with(
        &mut self,
        slot: usize,
        parts: &[&[u8]],
        payload: &[u8],
        reply_len: usize,
    ) -> Result<(), Error> {
        let request_len = parts.iter().map(|part| part.len()).sum();
        if request_len > self.shape.request_bytes || reply_len > self.shape.reply_bytes || payload.len() > 1 << 30 {
            return Err(Error::Misuse("the request or its reply is too long"));
        }
        let (mut request, reply) = self.slot(slot, request_len, reply_len);
        // SAFETY: `slot` checked that the device does not hold this part.
        let mut rest = unsafe { request.as_mut() };
        for part in parts {
            let target;
            (target, rest) = rest.split_at_mut(part.len());
            target.copy_from_slice(part);
        }
        let chain = Chain { slot, request, payload: payload.into(), reply };
        // SAFETY: the slot is out of our reach from here until `take_back`; the caller answers for the payload.
        let id = unsafe { chain.with_buffers(|readable, writable| self.queue.add(readable, writable)) };
        self.chains[usize::from(id.map_err(|_| Error::Busy)?)] = Some(chain);
        self.lent |= 1 << slot;
        self.has_news = true;
        Ok(())
    }

    /// Takes back the next slot that the device is done with.
    pub(crate) fn take_back(&mut self) -> Result<Option<Done>, Error> {
        let Some(id) = self.queue.peek_used() else { return Ok(None) };
        let chain = self.chains.get_mut(usize::from(id)).and_then(Option::take);
        let chain = chain.ok_or(Error::Broken("returned a buffer that it did not hold"))?;
        // SAFETY: these are the buffers that were added under this id.
        let len = unsafe { chain.with_buffers(|readable, writable| self.queue.pop_used(id, readable, writable)) };
        let len = len.map_err(|_| Error::Broken("changed an entry of the used ring"))? as usize;
        self.lent &= !(1 << chain.slot);
        match chain.reply.len() {
            // Legacy devices report the bytes that they read.
            0 => Ok(Some(Done { slot: chain.slot, len: 0 })),
            room if len > room => Err(Error::Broken("reported a length beyond the buffer")),
            _ => Ok(Some(Done { slot: chain.slot, len })),
        }
    }

    /// The start of a slot's reply. The slot must be back.
    pub(crate) fn reply(&mut self, done: Done) -> &mut [u8] {
        // SAFETY: `slot` checks that the device does not hold this part.
        unsafe { self.slot(done.slot, 0, done.len).1.as_mut() }
    }

    /// Tells the device of what was lent since the last kick. With `again`, reminds it of all that it holds.
    pub(crate) fn kick(&mut self, transport: &mut impl Transport, again: bool) {
        if core::mem::take(&mut self.has_news) | (again && self.lent != 0) {
            publish();
            if again || self.queue.should_notify() {
                transport.notify(self.index);
            }
        }
    }

    fn slot(&self, slot: usize, request_len: usize, reply_len: usize) -> (NonNull<[u8]>, NonNull<[u8]>) {
        let Shape { slots, request_bytes, reply_bytes } = self.shape;
        assert!(slot < slots && !self.is_lent(slot) && request_len <= request_bytes && reply_len <= reply_bytes);
        let start = slot * (request_bytes + reply_bytes);
        (self.pages.part(start, request_len), self.pages.part(start + request_bytes, reply_len))
    }
}

/// Orders the new ring index before the read of the device's flags and before the doorbell.
fn publish() {
    core::sync::atomic::fence(core::sync::atomic::Ordering::SeqCst);
    #[cfg(any(target_arch = "riscv32", target_arch = "riscv64"))]
    // SAFETY: a fence changes no state. RISC-V's memory fences do not order writes to devices.
    unsafe {
        core::arch::asm!("fence w,o", options(nostack, preserves_flags));
    }
}
