//! Memory for virtio rings. Everything is mapped one to one and coherent, so any buffer can be shared as it is.

use core::ptr::NonNull;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Release};

use virtio_drivers::{BufferDirection, Hal, PAGE_SIZE, PhysAddr};

use super::Pages;

const POOL_PAGES: usize = 256;

#[unsafe(link_section = ".uninit")]
static POOL: Pages<{ POOL_PAGES * PAGE_SIZE }> = Pages::new();
static IS_TAKEN: [AtomicBool; POOL_PAGES] = [const { AtomicBool::new(false) }; POOL_PAGES];

/// Gives drivers pages from a fixed pool of 1 MiB.
pub struct Dma;

fn release(pages: &[AtomicBool]) {
    pages.iter().for_each(|page| page.store(false, Release));
}

/// Takes all of the pages, or none.
fn claim(pages: &[AtomicBool]) -> bool {
    let claimed = pages.iter().take_while(|page| !page.swap(true, Acquire)).count();
    if claimed < pages.len() {
        release(&pages[..claimed]);
    }
    claimed == pages.len()
}

// SAFETY: `dma_alloc` hands out each aligned page to one owner at a time, cleared, and addresses need no translation.
unsafe impl Hal for Dma {
    fn dma_alloc(pages: usize, _: BufferDirection) -> (PhysAddr, NonNull<u8>) {
        let Some(first) = IS_TAKEN.windows(pages.max(1)).position(claim) else { return (0, NonNull::dangling()) };
        let address = POOL.range().start + (first * PAGE_SIZE) as u64;
        // SAFETY: the pages are inside the pool, and were just claimed.
        unsafe {
            (address as *mut u8).write_bytes(0, pages * PAGE_SIZE);
            (address, NonNull::new_unchecked(address as _))
        }
    }

    unsafe fn dma_dealloc(address: PhysAddr, _: NonNull<u8>, pages: usize) -> i32 {
        release(&IS_TAKEN[(address - POOL.range().start) as usize / PAGE_SIZE..][..pages.max(1)]);
        0
    }

    unsafe fn mmio_phys_to_virt(address: PhysAddr, _: usize) -> NonNull<u8> {
        NonNull::new(address as _).expect("a device's registers are at address 0")
    }

    unsafe fn share(buffer: NonNull<[u8]>, _: BufferDirection) -> PhysAddr {
        buffer.cast::<u8>().as_ptr() as PhysAddr
    }

    unsafe fn unshare(_: PhysAddr, _: NonNull<[u8]>, _: BufferDirection) {}
}
