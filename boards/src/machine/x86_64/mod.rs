//! x86-64, entered through PVH or UEFI.
//!
//! Interrupts are on only inside `halt`, and do nothing but end it.

mod acpi;
mod apic;
mod clock;
mod cpu;
mod pvh;
mod uefi;

use core::arch::{asm, global_asm};

use virtio_drivers::transport::pci::bus::{ConfigurationAccess, DeviceFunction};
use x86_64::instructions::interrupts;
use x86_64::instructions::port::Port;

pub use self::apic::{hardware_id, interrupt};
pub use self::clock::now_ns;
pub use self::cpu::{core_index, is_emulated, largest_leaf_level};
use super::paging::{Access, PageTables};
use super::{BootCell, Pages, console, cores, layout, virtio};
use crate::inventory::{Inventory, PAGE, Uart};
use crate::{Arch, Header, MAX_CORES, X86_EXIT_BASE};

global_asm!(
    include_str!("entry.s"),
    HEADER_OFFSET = const Header::OFFSET,
    HEADER_BYTES = const size_of::<Header>(),
    LINK_ADDRESS = const Arch::X86_64.link_address(),
    MAX_CORES = const MAX_CORES,
    EARLY_TABLES = sym EARLY_TABLES,
    FIRST_STACK = sym layout::FIRST_STACK,
    FIRST_STACK_BYTES = const layout::FIRST_STACK_BYTES,
    OTHER_STACKS = sym layout::OTHER_STACKS,
    OTHER_STACK_BYTES = const layout::OTHER_STACK_BYTES,
    NEXT_CORE = sym cores::NEXT_CORE,
    pvh_main = sym pvh::main,
    uefi_main = sym uefi::main,
    other_core = sym other_core,
    trap = sym cpu::trap,
    options(att_syntax),
);

// SAFETY: the entry code defines these.
unsafe extern "C" {
    safe static trampoline: [u8; 0];
    safe static trampoline_end: [u8; 0];
    safe static other_core_entry: [u8; 0];
}

const COM1: u16 = 0x3f8;
const DEBUG_CONSOLE: u16 = 0xe9;
const EXIT_DEVICE: u16 = 0xf4;

#[unsafe(link_section = ".uninit")]
static EARLY_TABLES: Pages<{ 6 * PAGE as usize }> = Pages::new();
static ROOT_TABLE: BootCell<u64> = BootCell::new(0);
static TRAMPOLINE_PAGE: BootCell<u64> = BootCell::new(0);
static HAS_DEBUG_CONSOLE: BootCell<bool> = BootCell::new(false);

/// What the entry code found beyond the inventory.
pub struct Setup {
    acpi: acpi::Summary,
    /// The first of two free pages below 1 MiB.
    low_pages: u64,
}

/// Takes the CPU over from the firmware, and opens the consoles.
///
/// # Safety
///
/// Call it once, on the first core.
unsafe fn take_over(inventory: &mut Inventory) {
    inventory.uart = Some(Uart::Port(COM1));
    // SAFETY: the caller's promise. The debug console answers with its own port number.
    unsafe {
        cpu::set_up(0);
        HAS_DEBUG_CONSOLE.set(Port::<u8>::new(DEBUG_CONSOLE).read() == DEBUG_CONSOLE as u8);
        console::open(inventory);
    }
}

/// # Safety
///
/// Call it once, after `take_over`, with true addresses and the first 4 GiB mapped.
unsafe fn boot(inventory: &mut Inventory, rsdp: u64, low_pages: u64) -> ! {
    inventory.reserved.extend(core::iter::once(0..1 << 20));
    // SAFETY: the caller's promise.
    unsafe {
        let acpi = acpi::read(rsdp, inventory);
        apic::set_up_first();
        clock::calibrate(acpi.timer_port);
        super::boot(inventory, Setup { acpi, low_pages })
    }
}

impl Setup {
    /// Maps this architecture's own devices, and switches to the tables.
    ///
    /// # Safety
    ///
    /// No other core may have started, and the tables must map everything else that is in use.
    pub unsafe fn activate(self, _: &Inventory, mut tables: PageTables) {
        let (code, root_copy) = (self.low_pages, self.low_pages + PAGE);
        tables.map(code..root_copy, Access::Code);
        apic::map(&mut tables);
        acpi::map(&mut tables);
        let length = trampoline_end.as_ptr() as usize - trampoline.as_ptr() as usize;
        // SAFETY: the low pages are ours and still writable; the rest is the caller's promise.
        unsafe {
            (code as *mut u8).copy_from(trampoline.as_ptr(), length);
            (code as *mut u8).add(length - 8).cast::<*const u8>().write(other_core_entry.as_ptr());
            // A core that leaves real mode can name only a root table below 4 GiB.
            (root_copy as *mut u8).copy_from(tables.root() as *const u8, PAGE as usize);
            apic::route_devices(&self.acpi.io_apics, virtio::any_found());
            TRAMPOLINE_PAGE.set(code);
            ROOT_TABLE.set(tables.root());
        }
        reload_page_tables();
    }
}

/// Switches this core to the tables, and flushes its TLB.
pub fn reload_page_tables() {
    // SAFETY: the tables map everything in use at the addresses that it already has.
    unsafe { asm!("mov cr3, {}", in(reg) *ROOT_TABLE.get()) };
}

extern "C" fn other_core(index: usize) -> ! {
    reload_page_tables();
    // SAFETY: the entry code gave this core a number of its own.
    unsafe { cpu::set_up(index) };
    apic::enable();
    cores::run_other()
}

/// Returns how many of the cores are on their way.
///
/// # Safety
///
/// A stack must be ready for each.
pub unsafe fn start_cores(ids: &[u32]) -> usize {
    // SAFETY: `activate` put the trampoline there.
    unsafe { apic::start(ids, *TRAMPOLINE_PAGE.get()) }
}

pub fn halt(deadline_ns: Option<u64>, _wakes_for_devices: bool) {
    if let Some(deadline) = deadline_ns {
        apic::set_timer(clock::apic_ticks(deadline.saturating_sub(now_ns())));
    }
    interrupts::enable_and_hlt();
    interrupts::disable();
    apic::end_interrupt();
}

/// Device interrupts are edges, which `halt` has dealt with.
pub fn end_device_interrupts() {}

/// Prints on the host, and says whether that is possible.
pub fn write_debug_console(bytes: &[u8]) -> bool {
    for &byte in bytes.iter().filter(|_| *HAS_DEBUG_CONSOLE.get()) {
        // SAFETY: the port belongs to the debug console.
        unsafe { Port::new(DEBUG_CONSOLE).write(byte) };
    }
    *HAS_DEBUG_CONSOLE.get()
}

/// A PC's firmware has no console once the kernel runs.
pub fn write_firmware_console(_: &[u8]) {}

/// Ends a virtual machine with this status. A real one halts, so that its screen can still be read.
pub fn exit(status: u8) -> ! {
    if cpu::has_hypervisor() {
        // SAFETY: the port is QEMU's exit device, or nothing.
        unsafe { Port::new(EXIT_DEVICE).write(u32::from(X86_EXIT_BASE + status)) };
        if status == 0 || !console::has_screen() {
            acpi::power_off_virtual_machine();
        }
    }
    loop {
        x86_64::instructions::hlt();
    }
}

pub const LEVELS: u32 = 4;
const PRESENT: u64 = 1;
const WRITABLE: u64 = 1 << 1;
/// Selects the attribute that `cpu::set_up` makes write-combining.
const WRITE_COMBINING: u64 = 1 << 3;
const UNCACHED: u64 = 3 << 3;
const ACCESSED: u64 = 1 << 5;
const DIRTY: u64 = 1 << 6;
const LARGE: u64 = 1 << 7;
const NO_EXECUTE: u64 = 1 << 63;

pub fn leaf(address: u64, level: u32, access: Access) -> u64 {
    let rights = match access {
        Access::Code => 0,
        Access::ReadOnly => NO_EXECUTE,
        Access::Data => NO_EXECUTE | WRITABLE | DIRTY,
        Access::Device => NO_EXECUTE | WRITABLE | DIRTY | UNCACHED,
        Access::Video => NO_EXECUTE | WRITABLE | DIRTY | WRITE_COMBINING,
    };
    address | PRESENT | ACCESSED | rights | if level > 0 { LARGE } else { 0 }
}

pub fn branch(table: u64) -> u64 {
    table | PRESENT | ACCESSED | WRITABLE
}

pub fn branch_target(entry: u64) -> Option<u64> {
    (entry & LARGE == 0).then_some(entry / PAGE * PAGE)
}

/// PCI configuration space, through the two I/O ports that every PC has.
#[derive(Clone, Copy)]
pub struct PciConfiguration;

impl PciConfiguration {
    const ADDRESS: u16 = 0xcf8;
    const DATA: u16 = 0xcfc;
    const ENABLE: u32 = 1 << 31;

    /// # Safety
    ///
    /// No other core may have started.
    pub unsafe fn new(_: &Inventory) -> Option<Self> {
        let mut address = Port::new(Self::ADDRESS);
        // SAFETY: selecting a register has no effect of its own.
        let answer: u32 = unsafe {
            address.write(Self::ENABLE);
            address.read()
        };
        (answer == Self::ENABLE).then_some(Self)
    }

    fn select(function: DeviceFunction, register: u8) -> Port<u32> {
        let offset = virtio_drivers::transport::pci::bus::Cam::MmioCam.cam_offset(function, register);
        // SAFETY: selecting a register has no effect of its own.
        unsafe { Port::new(Self::ADDRESS).write(Self::ENABLE | offset) };
        Port::new(Self::DATA)
    }
}

impl ConfigurationAccess for PciConfiguration {
    fn read_word(&self, function: DeviceFunction, register: u8) -> u32 {
        // SAFETY: reading configuration space has no effect.
        unsafe { Self::select(function, register).read() }
    }

    fn write_word(&mut self, function: DeviceFunction, register: u8, value: u32) {
        // SAFETY: only virtio devices are written to, to set them up.
        unsafe { Self::select(function, register).write(value) }
    }

    unsafe fn unsafe_clone(&self) -> Self {
        Self
    }
}
