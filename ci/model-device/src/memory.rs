//! The host's heap as the memory that model devices reach, with addresses unchanged.
#![allow(unsafe_code)]

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ptr::{self, NonNull};

use virtio_drivers::{BufferDirection, Hal, PAGE_SIZE, PhysAddr};

thread_local! {
    /// The start and length of each DMA allocation of this test.
    static LIVE: RefCell<BTreeMap<u64, usize>> = const { RefCell::new(BTreeMap::new()) };
}

/// How many DMA pages this thread has allocated and not freed.
pub fn live_dma_pages() -> usize {
    LIVE.with_borrow(|live| live.values().sum::<usize>() / PAGE_SIZE)
}

/// DMA memory from the heap.
pub struct HeapDma;

fn layout(pages: usize) -> Layout {
    assert!(pages > 0);
    Layout::from_size_align(pages * PAGE_SIZE, PAGE_SIZE).unwrap()
}

// SAFETY: allocations are fresh, zeroed and aligned to a page, and addresses are pointers.
unsafe impl Hal for HeapDma {
    fn dma_alloc(pages: usize, _: BufferDirection) -> (PhysAddr, NonNull<u8>) {
        // SAFETY: the layout is not empty.
        let start = NonNull::new(unsafe { alloc_zeroed(layout(pages)) }).unwrap();
        let address = start.as_ptr().expose_provenance() as u64;
        LIVE.with_borrow_mut(|live| live.insert(address, pages * PAGE_SIZE));
        (address, start)
    }

    unsafe fn dma_dealloc(address: PhysAddr, start: NonNull<u8>, pages: usize) -> i32 {
        assert_eq!(LIVE.with_borrow_mut(|live| live.remove(&address)), Some(pages * PAGE_SIZE));
        // SAFETY: just seen to be a live allocation of this size.
        unsafe { dealloc(start.as_ptr(), layout(pages)) };
        0
    }

    unsafe fn mmio_phys_to_virt(_: PhysAddr, _: usize) -> NonNull<u8> {
        unreachable!("model devices have no registers in memory")
    }

    unsafe fn share(buffer: NonNull<[u8]>, _: BufferDirection) -> PhysAddr {
        buffer.as_ptr().expose_provenance() as u64
    }

    unsafe fn unshare(_: PhysAddr, _: NonNull<[u8]>, _: BufferDirection) {}
}

pub(crate) fn read(address: u64, len: usize) -> Vec<u8> {
    // SAFETY: as a real device does, this trusts the driver under test to name memory that exists.
    unsafe { std::slice::from_raw_parts(ptr::with_exposed_provenance(address as usize), len) }.to_vec()
}

/// A little-endian number of `len` bytes.
pub(crate) fn read_number(address: u64, len: usize) -> u64 {
    read(address, len).iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

pub(crate) fn write(address: u64, bytes: &[u8]) {
    let end = LIVE.with_borrow(|live| live.range(..=address).next_back().map(|(start, &len)| start + len as u64));
    assert!(end.is_some_and(|end| address + bytes.len() as u64 <= end), "a write outside live DMA pages");
    // SAFETY: the range lies within a live allocation, which the driver has lent to the device.
    unsafe { ptr::copy(bytes.as_ptr(), ptr::with_exposed_provenance_mut(address as usize), bytes.len()) };
}
