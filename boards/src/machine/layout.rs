//! Where the kernel's parts and the cores' stacks are.

use core::ffi::CStr;
use core::ops::Range;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Pages;
use super::paging::{Access, PageTables};
use crate::Header;

/// The bottom of each core's stack area, where a trap is reported from, since the stack itself may be full.
pub const TRAP_STACK_BYTES: usize = 16 << 10;
/// Unmapped, between the trap stack and the stack. Wider than a page, since RISC-V code does not probe large frames.
const GUARD_BYTES: usize = 48 << 10;
pub const FIRST_STACK_BYTES: usize = TRAP_STACK_BYTES + GUARD_BYTES + (1 << 20);
pub const OTHER_STACK_BYTES: usize = TRAP_STACK_BYTES + GUARD_BYTES + (256 << 10);

#[unsafe(link_section = ".uninit")]
pub static FIRST_STACK: Pages<FIRST_STACK_BYTES> = Pages::new();
/// The address of the second core's stack area. The others follow it.
pub static OTHER_STACKS: AtomicU64 = AtomicU64::new(0);

// SAFETY: the linker script and the entry code define these, and nothing writes to the header.
unsafe extern "C" {
    safe static kernel_start: [u8; 0];
    safe static kernel_header: Header;
    safe static kernel_code_end: [u8; 0];
    safe static kernel_data: [u8; 0];
    safe static kernel_end: [u8; 0];
}

pub fn kernel() -> Range<u64> {
    kernel_start.as_ptr() as u64..kernel_end.as_ptr() as u64
}

/// The scene that was appended to the image.
pub fn scene() -> Range<u64> {
    kernel().end..kernel().end + kernel_header.scene_bytes
}

pub fn default_arguments() -> &'static str {
    CStr::from_bytes_until_nul(&kernel_header.arguments).ok().and_then(|text| text.to_str().ok()).unwrap_or_default()
}

fn stack_area(core: usize) -> Range<u64> {
    let Some(others_before) = core.checked_sub(1) else { return FIRST_STACK.range() };
    let start = OTHER_STACKS.load(Relaxed) + (others_before * OTHER_STACK_BYTES) as u64;
    start..start + OTHER_STACK_BYTES as u64
}

/// The unmapped pages under a core's stack. Its trap stack ends where they start.
pub fn guard(core: usize) -> Range<u64> {
    let start = stack_area(core).start + TRAP_STACK_BYTES as u64;
    start..start + GUARD_BYTES as u64
}

/// Maps the kernel with no page both writable and executable, and divides `stacks` among the other cores.
pub fn map_kernel_and_stacks(tables: &mut PageTables, stacks: Range<u64>) {
    let (code_end, data) = (kernel_code_end.as_ptr() as u64, kernel_data.as_ptr() as u64);
    tables.map(kernel().start..code_end, Access::Code);
    tables.map(code_end..data, Access::ReadOnly);

    OTHER_STACKS.store(stacks.start, Relaxed);
    let others = (stacks.end - stacks.start) as usize / OTHER_STACK_BYTES;
    for core in 0..=others {
        let area = if core == 0 { data..kernel().end } else { stack_area(core) };
        tables.map(area.start..guard(core).start, Access::Data);
        tables.map(guard(core).end..area.end, Access::Data);
    }
}
