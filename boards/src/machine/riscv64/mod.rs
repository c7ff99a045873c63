//! RISC-V in supervisor mode, under an SBI firmware.
//!
//! Interrupts stay off throughout: `wfi` wakes for a pending one all the same, so there is no handler to race with.

mod plic;
mod semihosting;

use core::arch::{asm, global_asm};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use sbi_rt::HartMask;
use virtio_drivers::transport::pci::bus::{Cam, ConfigurationAccess, DeviceFunction};

pub use self::plic::end_device_interrupts;
pub use self::semihosting::write as write_debug_console;
use super::mmio::Registers;
use super::paging::{Access, PageTables};
use super::{BootCell, console, cores, layout};
use crate::inventory::{Inventory, length};
use crate::{Arch, Header, MAX_CORES, devicetree};

global_asm!(
    include_str!("entry.s"),
    HEADER_OFFSET = const Header::OFFSET,
    HEADER_BYTES = const size_of::<Header>(),
    LINK_ADDRESS = const Arch::Riscv64.link_address(),
    MAX_CORES = const MAX_CORES,
    FIRST_STACK = sym layout::FIRST_STACK,
    FIRST_STACK_BYTES = const layout::FIRST_STACK_BYTES,
    OTHER_STACKS = sym layout::OTHER_STACKS,
    OTHER_STACK_BYTES = const layout::OTHER_STACK_BYTES,
    NEXT_CORE = sym cores::NEXT_CORE,
    first_hart = sym first_hart,
    other_hart = sym other_hart,
    trap = sym trap,
);

const SOFTWARE_INTERRUPT: u64 = 1 << 1;
const TIMER_INTERRUPT: u64 = 1 << 5;
const EXTERNAL_INTERRUPT: u64 = 1 << 9;
/// How long a device may go unnoticed on a machine whose interrupt controller we do not drive.
const POLL_NS: u64 = 1_000_000;

static HART_IDS: [AtomicU32; MAX_CORES] = [const { AtomicU32::new(0) }; MAX_CORES];
static TIMER_HZ: BootCell<u64> = BootCell::new(1);
static SATP: BootCell<u64> = BootCell::new(0);
static EXIT_DEVICE: BootCell<Option<Registers>> = BootCell::new(None);

extern "C" fn first_hart(hart_id: u32, tree: *const u8) -> ! {
    // SAFETY: this hart is alone.
    unsafe { semihosting::probe() };
    set_up_hart(hart_id);
    let mut inventory = Inventory::default();
    // SAFETY: the firmware passes the address of a tree, whose header gives its length.
    let found = unsafe {
        let size = tree.cast::<[u8; devicetree::HEADER_BYTES]>().as_ref().map(devicetree::total_size);
        size.unwrap_or(Err(devicetree::Error::Invalid("the firmware passed none")))
            .and_then(|size| devicetree::discover(core::slice::from_raw_parts(tree, size), hart_id, &mut inventory))
    };
    if let Err(error) = found {
        // The tree's UART is not to be trusted either, so this goes to the firmware's console.
        console::fatal(format_args!("{error}"));
    }
    // SAFETY: this hart is alone, and the firmware's tree is all that can be known.
    unsafe {
        TIMER_HZ.set(inventory.timer_hz);
        EXIT_DEVICE.set(inventory.exit_device.map(|base| Registers::new(base)));
        console::open(&inventory);
        super::boot(&mut inventory, Setup)
    }
}

extern "C" fn other_hart(hart_id: u32) -> ! {
    set_up_hart(hart_id);
    reload_page_tables();
    cores::run_other()
}

fn set_up_hart(hart_id: u32) {
    HART_IDS[core_index()].store(hart_id, Relaxed);
    // SAFETY: `trap_entry` never returns, and gets a stack of its own.
    unsafe {
        asm!(
            "csrw sscratch, {stack}",
            "lla {stack}, trap_entry",
            "csrw stvec, {stack}",
            stack = inout(reg) layout::guard(core_index()).start => _,
        );
    }
}

/// Switches this core to the tables, and flushes its TLB.
pub fn reload_page_tables() {
    // SAFETY: the tables map everything in use at the addresses that it already has.
    unsafe { asm!("csrw satp, {}", "sfence.vma", in(reg) *SATP.get()) };
}

extern "C" fn trap(cause: u64, pc: u64, value: u64) -> ! {
    let (name, address) = match cause {
        0 | 4 | 6 => ("misaligned access", Some(value)),
        1 | 5 | 7 => ("access fault", Some(value)),
        2 => ("illegal instruction", None),
        3 => ("breakpoint", None),
        12 => ("page fault fetching code", Some(value)),
        13 => ("page fault reading", Some(value)),
        15 => ("page fault writing", Some(value)),
        _ => console::fatal(format_args!("trap {cause:#x} at pc {pc:#x}")),
    };
    console::trap(name, pc, address)
}

/// What the entry code found beyond the inventory: on RISC-V, nothing.
pub struct Setup;

impl Setup {
    /// Maps this architecture's own devices, and switches to the tables.
    ///
    /// # Safety
    ///
    /// No other core may have started, and the tables must map everything else that is in use.
    pub unsafe fn activate(self, inventory: &Inventory, mut tables: PageTables) {
        const SV39: u64 = 8 << 60;
        if let Some(base) = inventory.exit_device {
            tables.map(base..base + 4, Access::Device);
        }
        // SAFETY: the caller's promise.
        unsafe {
            plic::set_up(inventory, &mut tables);
            SATP.set(SV39 | tables.root() >> 12);
        }
        reload_page_tables();
    }
}

/// Returns how many of the harts are on their way.
///
/// # Safety
///
/// A stack must be ready for each.
pub unsafe fn start_cores(ids: &[u32]) -> usize {
    const NOT_SUPPORTED: isize = -2;
    const ALREADY_AVAILABLE: isize = -6;
    let started = ids.iter().filter(|&&id| {
        // Firmware that cannot start harts has sent them all to the entry point already.
        let error = sbi_rt::hart_start(id as usize, layout::kernel().start as usize, 0).error as isize;
        matches!(error, 0 | NOT_SUPPORTED | ALREADY_AVAILABLE)
    });
    started.count()
}

/// The calling core's number; 0 is the core that booted.
pub fn core_index() -> usize {
    let index;
    // SAFETY: the entry code puts the number in `tp`, which compiled code leaves alone.
    unsafe { asm!("mv {}, tp", out(reg) index, options(nomem, nostack, pure)) };
    index
}

pub fn hardware_id() -> u32 {
    HART_IDS[core_index()].load(Relaxed)
}

/// Whether the CPU is known to be emulated.
pub fn is_emulated() -> bool {
    // Chips name their vendor.
    sbi_rt::get_mvendorid() == 0
}

/// A monotonic clock in nanoseconds, the same on every core.
pub fn now_ns() -> u64 {
    let ticks: u64;
    // SAFETY: reads a counter.
    unsafe { asm!("rdtime {}", out(reg) ticks, options(nomem, nostack)) };
    let hz = *TIMER_HZ.get();
    ticks / hz * 1_000_000_000 + ticks % hz * 1_000_000_000 / hz
}

pub fn interrupt(hart_id: u32) {
    sbi_rt::send_ipi(HartMask::from_mask_base(1, hart_id as usize));
}

pub fn halt(deadline_ns: Option<u64>, wakes_for_devices: bool) {
    let mut wakers = SOFTWARE_INTERRUPT;
    if let Some(mut deadline) = deadline_ns {
        if wakes_for_devices && !plic::is_present() {
            deadline = deadline.min(now_ns() + POLL_NS);
        }
        let hz = *TIMER_HZ.get();
        sbi_rt::set_timer(deadline / 1_000_000_000 * hz + (deadline % 1_000_000_000 * hz).div_ceil(1_000_000_000));
        wakers |= TIMER_INTERRUPT;
    }
    if wakes_for_devices && plic::is_present() {
        wakers |= EXTERNAL_INTERRUPT;
    }
    // SAFETY: interrupts are off in `sstatus`, so this only waits.
    unsafe {
        asm!("csrw sie, {}", "wfi", "csrc sip, {}", in(reg) wakers, in(reg) SOFTWARE_INTERRUPT, options(nostack))
    };
}

pub fn write_firmware_console(bytes: &[u8]) {
    for &byte in bytes {
        if sbi_rt::console_write_byte(byte).is_err() {
            #[allow(deprecated, reason = "firmware older than SBI 2.0 has only this call")]
            sbi_rt::legacy::console_putchar(byte.into());
        }
    }
}

/// Ends the guest with this status, or halts where nothing can take one.
pub fn exit(status: u8) -> ! {
    const PASS: u32 = 0x5555;
    const FAIL: u32 = 0x3333;
    semihosting::exit(status);
    match (EXIT_DEVICE.get(), status) {
        (Some(device), 0) => device.write(0, PASS),
        (Some(device), _) => device.write(0, u32::from(status) << 16 | FAIL),
        (None, 0) => _ = sbi_rt::system_reset(sbi_rt::Shutdown, sbi_rt::NoReason),
        (None, _) => _ = sbi_rt::system_reset(sbi_rt::Shutdown, sbi_rt::SystemFailure),
    }
    loop {
        halt(None, false);
    }
}

/// Sv39.
pub const LEVELS: u32 = 3;
const VALID: u64 = 1;
const READ: u64 = 1 << 1;
const WRITE: u64 = 1 << 2;
const EXECUTE: u64 = 1 << 3;
/// Set beforehand, because some cores trap rather than set them.
const ACCESSED_AND_DIRTY: u64 = 3 << 6;

pub fn largest_leaf_level() -> u32 {
    LEVELS - 1
}

pub fn leaf(address: u64, _level: u32, access: Access) -> u64 {
    let rights = match access {
        Access::Code => READ | EXECUTE,
        Access::ReadOnly => READ,
        Access::Data | Access::Device | Access::Video => READ | WRITE,
    };
    branch(address) | rights | ACCESSED_AND_DIRTY
}

pub fn branch(table: u64) -> u64 {
    table >> 2 | VALID
}

pub fn branch_target(entry: u64) -> Option<u64> {
    (entry & READ == 0).then_some(entry >> 10 << 12)
}

/// PCI configuration space, in memory.
#[derive(Clone, Copy)]
pub struct PciConfiguration {
    registers: Registers,
    bytes: u64,
}

impl PciConfiguration {
    /// # Safety
    ///
    /// The inventory's host bridge must be real, and be mapped whenever this is used.
    pub unsafe fn new(inventory: &Inventory) -> Option<Self> {
        let ecam = inventory.ecam.as_ref()?;
        // SAFETY: the caller's promise.
        Some(Self { registers: unsafe { Registers::new(ecam.start) }, bytes: length(ecam) })
    }

    fn offset(&self, function: DeviceFunction, register: u8) -> Option<u64> {
        Some(Cam::Ecam.cam_offset(function, register).into()).filter(|&offset| offset < self.bytes)
    }
}

impl ConfigurationAccess for PciConfiguration {
    fn read_word(&self, function: DeviceFunction, register: u8) -> u32 {
        self.offset(function, register).map_or(u32::MAX, |offset| self.registers.read(offset))
    }

    fn write_word(&mut self, function: DeviceFunction, register: u8, value: u32) {
        if let Some(offset) = self.offset(function, register) {
            self.registers.write(offset, value);
        }
    }

    unsafe fn unsafe_clone(&self) -> Self {
        *self
    }
}
