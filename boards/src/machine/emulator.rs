//! Makes QEMU's emulated TLB large enough for a renderer.
//!
//! That TLB starts with 256 entries of 4 KiB, whatever the page size, and a miss costs some thirty times a hit. QEMU
//! doubles it only when it is flushed while more than 70% full, so a kernel that never flushes would keep it tiny.

use core::ops::Range;

use super::arch;
use crate::inventory::{PAGE, length};

const FEWEST_ENTRIES: u64 = 64;
/// Covers 128 MiB. More would slow the launch: QEMU walks the whole table for each new page of code.
const MOST_ENTRIES: u64 = 1 << 15;

/// Fills and flushes the calling core's TLB until it covers `ram`, which must be mapped and not yet in use.
pub fn grow_tlb(ram: &Range<u64>) {
    let mut entries = FEWEST_ENTRIES;
    while entries < MOST_ENTRIES && entries * PAGE < length(ram) && arch::is_emulated() {
        for page in 0..entries * 3 / 4 {
            // SAFETY: the page is inside `ram`.
            unsafe { ((ram.start + page * PAGE) as *const core::mem::MaybeUninit<u8>).read_volatile() };
        }
        arch::reload_page_tables();
        entries *= 2;
    }
}
