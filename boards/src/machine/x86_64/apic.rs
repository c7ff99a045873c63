//! The local APIC, in whichever mode the firmware left it, and the I/O APICs.

use x86_64::instructions::port::Port;
use x86_64::registers::model_specific::Msr;

use super::{cpu, now_ns};
use crate::inventory::PAGE;
use crate::machine::BootCell;
use crate::machine::mmio::Registers;
use crate::machine::paging::{Access, PageTables};

const BASE_MSR: u32 = 0x1b;
const X2_MODE: u64 = 1 << 10;
const ENABLED: u64 = 1 << 11;
const X2_REGISTERS: u32 = 0x800;

const ID: u32 = 0x02;
const TASK_PRIORITY: u32 = 0x08;
const END_OF_INTERRUPT: u32 = 0x0b;
const SPURIOUS: u32 = 0x0f;
const COMMAND: u32 = 0x30;
const DESTINATION: u32 = 0x31;
const TIMER: u32 = 0x32;
const LEGACY_LINE: u32 = 0x35;
const TIMER_START: u32 = 0x38;
const TIMER_COUNT: u32 = 0x39;
const TIMER_DIVIDER: u32 = 0x3e;

/// Every interrupt has this vector, so at most one is ever in service.
const WAKE: u32 = 0xf0;
const MASKED: u32 = 1 << 16;
const IS_SENDING: u32 = 1 << 12;

/// The address of the registers; `None` in x2APIC mode.
static BASE: BootCell<Option<u64>> = BootCell::new(None);

fn registers() -> Option<Registers> {
    // SAFETY: the CPU gave this address, and `map` maps it.
    BASE.get().map(|base| unsafe { Registers::new(base) })
}

fn read(register: u32) -> u32 {
    match registers() {
        Some(registers) => registers.read(u64::from(register) << 4),
        // SAFETY: in x2APIC mode the register is this MSR.
        None => unsafe { Msr::new(X2_REGISTERS + register).read() as u32 },
    }
}

fn write(register: u32, value: u32) {
    match registers() {
        Some(registers) => registers.write(u64::from(register) << 4, value),
        // SAFETY: in x2APIC mode the register is this MSR.
        None => unsafe { Msr::new(X2_REGISTERS + register).write(value.into()) },
    }
}

fn send(id: u32, command: u32) {
    if BASE.get().is_some() {
        write(DESTINATION, id << 24);
        write(COMMAND, command);
        while read(COMMAND) & IS_SENDING != 0 {}
    } else {
        // SAFETY: in x2APIC mode the command register is this MSR, whose write does not wait for earlier stores.
        unsafe {
            core::arch::asm!("mfence", "lfence");
            Msr::new(X2_REGISTERS + COMMAND).write(u64::from(id) << 32 | u64::from(command));
        }
    }
}

/// # Safety
///
/// No other core may have started, and the first 4 GiB must be mapped.
pub unsafe fn set_up_first() {
    // SAFETY: the caller's promise. The ports mask every line of the two legacy interrupt controllers.
    unsafe {
        Port::new(0x21).write(0xff_u8);
        Port::new(0xa1).write(0xff_u8);
        let base = Msr::new(BASE_MSR).read();
        BASE.set((base & X2_MODE == 0).then_some(base / PAGE * PAGE));
    }
    enable();
}

pub fn map(tables: &mut PageTables) {
    if let Some(base) = *BASE.get() {
        tables.map(base..base + PAGE, Access::Device);
    }
}

/// Switches the calling core's APIC on, in the first core's mode.
pub fn enable() {
    const SOFTWARE_ENABLED: u32 = 1 << 8;
    const DIVIDE_BY_16: u32 = 3;
    let mut base = Msr::new(BASE_MSR);
    // SAFETY: the address stays as it is, and the first core shows that the mode exists.
    unsafe { base.write(base.read() | ENABLED | if BASE.get().is_none() { X2_MODE } else { 0 }) };
    write(SPURIOUS, SOFTWARE_ENABLED | 0xff);
    write(TASK_PRIORITY, 0);
    write(LEGACY_LINE, MASKED);
    write(TIMER_DIVIDER, DIVIDE_BY_16);
    write(TIMER, WAKE);
}

pub fn hardware_id() -> u32 {
    if BASE.get().is_some() { read(ID) >> 24 } else { read(ID) }
}

pub fn interrupt(id: u32) {
    send(id, WAKE);
}

pub fn end_interrupt() {
    write(END_OF_INTERRUPT, 0);
}

/// Interrupts this core once, after so many ticks.
pub fn set_timer(ticks: u32) {
    write(TIMER_START, ticks);
}

/// The ticks that are left.
pub fn timer_count() -> u32 {
    read(TIMER_COUNT)
}

/// Sends INIT and SIPI to all of the cores at once, and returns how many could be addressed.
///
/// # Safety
///
/// `page` must hold the trampoline.
pub unsafe fn start(ids: &[u32], page: u64) -> usize {
    const INIT: u32 = 0x4500;
    const STARTUP: u32 = 0x4600;
    let ids = ids.iter().filter(|&&id| id < 0xff || BASE.get().is_none());
    let startup = STARTUP | (page / PAGE) as u32;
    // Only real cores need time to reset. A core that is running ignores the second SIPI.
    let reset_ns = if cpu::has_hypervisor() { 0 } else { 10_000_000 };
    for (command, pause_ns) in [(INIT, reset_ns), (startup, 200_000), (startup, 0)] {
        ids.clone().for_each(|&id| send(id, command));
        let end = now_ns() + pause_ns;
        while now_ns() < end {}
    }
    ids.count()
}

/// Makes the serial port's line wake this core, and with virtio devices all others but the legacy timer's too. That
/// spares an AML interpreter: as edges, the lines of unknown devices can cost no more than a needless wake-up.
///
/// # Safety
///
/// The addresses must be those of I/O APICs, and be mapped.
pub unsafe fn route_devices(io_apics: &[(u64, u32)], has_virtio: bool) {
    const COM1_LINE: u32 = 4;
    for &(address, first_line) in io_apics {
        // SAFETY: the caller's promise.
        let registers = unsafe { Registers::new(address) };
        let select = |register: u32| registers.write(0, register);
        select(1);
        for pin in 0..=registers.read::<u32>(0x10) >> 16 & 0xff {
            let line = first_line + pin;
            if line == COM1_LINE || has_virtio && line > COM1_LINE {
                select(0x11 + 2 * pin);
                registers.write(0x10, hardware_id() << 24);
                select(0x10 + 2 * pin);
                registers.write(0x10, WAKE);
            }
        }
    }
}
