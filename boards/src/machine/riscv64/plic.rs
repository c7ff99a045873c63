//! The platform-level interrupt controller, used only to wake the first core.

use crate::inventory::Inventory;
use crate::machine::BootCell;
use crate::machine::mmio::Registers;
use crate::machine::paging::{Access, PageTables};

const LINES: u32 = 1024;
const ENABLE: u64 = 0x2000;
const ENABLE_STRIDE: u64 = 0x80;
const CONTEXT: u64 = 0x20_0000;
const CONTEXT_STRIDE: u64 = 0x1000;
const THRESHOLD: u64 = 0;
const CLAIM: u64 = 4;

static BOOT_CONTEXT: BootCell<Option<Registers>> = BootCell::new(None);

/// # Safety
///
/// No other core may have started, paging must be off, and the inventory must be true.
pub unsafe fn set_up(inventory: &Inventory, tables: &mut PageTables) {
    let Some(plic) = &inventory.plic else { return };
    let context_base = plic.registers.start + CONTEXT + CONTEXT_STRIDE * u64::from(plic.context);
    tables.map(context_base..context_base + CONTEXT_STRIDE, Access::Device);
    // SAFETY: the caller's promise; only the context is used once paging is on.
    let (registers, context) = unsafe { (Registers::new(plic.registers.start), Registers::new(context_base)) };
    for &line in inventory.interrupts.iter().filter(|&&line| line < LINES) {
        let enable = ENABLE + ENABLE_STRIDE * u64::from(plic.context) + u64::from(line / 32 * 4);
        registers.write(u64::from(line) * 4, 1_u32);
        registers.write(enable, registers.read::<u32>(enable) | 1 << (line % 32));
    }
    context.write(THRESHOLD, 0_u32);
    // SAFETY: the caller's promise.
    unsafe { BOOT_CONTEXT.set(Some(context)) };
}

pub fn is_present() -> bool {
    BOOT_CONTEXT.get().is_some()
}

/// Forgets one pending line. Any other, or one raised since, ends the next wait at once, so nothing is missed.
pub fn end_device_interrupts() {
    if let Some(context) = BOOT_CONTEXT.get() {
        let line: u32 = context.read(CLAIM);
        if line != 0 {
            context.write(CLAIM, line);
        }
    }
}
