//! The fixed ACPI tables: cores, I/O APICs, the timer and the power switch.

use core::ptr::NonNull;

use acpi::address::{AddressSpace, GenericAddress};
use acpi::fadt::Fadt;
use acpi::madt::{Madt, MadtEntry};
use acpi::{AcpiHandler, AcpiTables, PhysicalMapping};
use heapless::Vec;
use x86_64::instructions::port::Port;

use crate::inventory::Inventory;
use crate::machine::BootCell;
use crate::machine::mmio::Registers;
use crate::machine::paging::{Access, PageTables};

const DEFAULT_IO_APIC: u64 = 0xfec0_0000;
const CORE_IS_ENABLED: u32 = 1;

#[derive(Default)]
pub struct Summary {
    /// Each one's address and first line.
    pub io_apics: Vec<(u64, u32), 8>,
    pub timer_port: Option<u16>,
}

#[derive(Clone, Copy)]
enum PowerSwitch {
    Control(u16),
    /// Of a machine with reduced hardware, such as microvm.
    Sleep(u64),
}

static POWER_SWITCH: BootCell<Option<PowerSwitch>> = BootCell::new(None);

#[derive(Clone)]
struct OneToOne;

impl AcpiHandler for OneToOne {
    unsafe fn map_physical_region<T>(&self, address: usize, size: usize) -> PhysicalMapping<Self, T> {
        let pointer = NonNull::new(address as *mut T).expect("an ACPI table is at address 0");
        // SAFETY: the tables are read while the firmware's or the entry code's one-to-one mapping is in force.
        unsafe { PhysicalMapping::new(address, pointer, size, size, Self) }
    }

    fn unmap_physical_region<T>(_: &PhysicalMapping<Self, T>) {}
}

/// Adds the cores to the inventory. A machine without ACPI has one.
///
/// # Safety
///
/// No other core may have started, and `rsdp` must be 0 or lead to mapped tables.
pub unsafe fn read(rsdp: u64, inventory: &mut Inventory) -> Summary {
    let mut summary = Summary::default();
    // SAFETY: the caller's promise.
    let Some(Ok(tables)) = (rsdp != 0).then(|| unsafe { AcpiTables::from_rsdp(OneToOne, rsdp as usize) }) else {
        summary.io_apics.extend([(DEFAULT_IO_APIC, 0)]);
        return summary;
    };
    if let Ok(madt) = tables.find_table::<Madt>() {
        for entry in madt.get().entries() {
            let (id, flags) = match entry {
                MadtEntry::LocalApic(core) => (core.apic_id.into(), core.flags),
                MadtEntry::LocalX2Apic(core) => (core.x2apic_id, core.flags),
                MadtEntry::IoApic(chip) => {
                    _ = summary.io_apics.push((chip.io_apic_address.into(), chip.global_system_interrupt_base));
                    continue;
                }
                _ => continue,
            };
            if flags & CORE_IS_ENABLED != 0 && !inventory.cores.contains(&id) {
                _ = inventory.cores.push(id);
            }
        }
    }
    if let Ok(fadt) = tables.find_table::<Fadt>() {
        let within = |register: Option<GenericAddress>, space| {
            register.filter(|register| register.address_space == space && register.address != 0).map(|at| at.address)
        };
        let port = |register| within(register, AddressSpace::SystemIo).map(|port| port as u16);
        summary.timer_port = port(fadt.pm_timer_block().ok().flatten());
        let sleep = within(fadt.sleep_control_register().ok().flatten(), AddressSpace::SystemMemory);
        let switch = port(fadt.pm1a_control_block().ok()).map(PowerSwitch::Control).or(sleep.map(PowerSwitch::Sleep));
        // SAFETY: the caller's promise.
        unsafe { POWER_SWITCH.set(switch) };
    }
    summary
}

pub fn map(tables: &mut PageTables) {
    if let Some(PowerSwitch::Sleep(address)) = *POWER_SWITCH.get() {
        tables.map(address..address + 1, Access::Device);
    }
}

/// Uses QEMU's values for "off"; the true ones are in AML. Returns if that does nothing.
pub fn power_off_virtual_machine() {
    // SAFETY: the FADT names these registers, and `map` maps the one in memory.
    unsafe {
        match *POWER_SWITCH.get() {
            Some(PowerSwitch::Control(port)) => Port::new(port).write(1_u16 << 13),
            Some(PowerSwitch::Sleep(address)) => Registers::new(address).write(0, 1_u8 << 5 | 5 << 2),
            None => {}
        }
    }
}
