//! The list of virtio devices, on either bus.

use core::ops::Range;
use core::ptr::NonNull;

use heapless::Vec;
use virtio_drivers::transport::mmio::MmioTransport;
use virtio_drivers::transport::{DeviceType, SomeTransport};

use super::mmio::Registers;
use super::paging::{Access, PageTables};
use super::{BootCell, pci};
use crate::inventory::{Inventory, length};

const MMIO_MAGIC: u32 = u32::from_le_bytes(*b"virt");
const MMIO_DEVICE_ID: u64 = 0x08;
const MMIO_INTERRUPT_STATUS: u64 = 0x60;
const MMIO_INTERRUPT_ACKNOWLEDGE: u64 = 0x64;

enum Place {
    Mmio(Registers, Range<u64>),
    Pci(pci::Function),
}

static DEVICES: BootCell<Vec<(DeviceType, Place), 32>> = BootCell::new(Vec::new());

/// Disks and network cards, which the firmware may have been using, are left alone.
pub fn is_wanted(kind: DeviceType) -> bool {
    matches!(kind, DeviceType::GPU | DeviceType::Console | DeviceType::Input)
}

/// Finds the devices and maps their registers.
///
/// # Safety
///
/// No other core may have started, and the inventory's devices must be reachable at their physical addresses.
pub unsafe fn discover(inventory: &Inventory, tables: &mut PageTables) {
    let mut devices = Vec::new();
    for slot in &inventory.virtio_slots {
        // SAFETY: the caller's promise, and the slot is mapped below if it is kept.
        let registers = unsafe { Registers::new(slot.start) };
        if registers.read::<u32>(0) == MMIO_MAGIC
            && let Ok(kind) = DeviceType::try_from(registers.read::<u32>(MMIO_DEVICE_ID))
            && is_wanted(kind)
        {
            tables.map(slot.clone(), Access::Device);
            _ = devices.push((kind, Place::Mmio(registers, slot.clone())));
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        pci::discover(inventory, tables, &mut |kind, function| _ = devices.push((kind, Place::Pci(function))));
        DEVICES.set(devices);
    }
}

/// Opens the `index`th device of a kind, which must not be open already. Dropping the transport resets the device.
pub fn open_virtio(kind: DeviceType, index: usize) -> Option<SomeTransport<'static>> {
    match &DEVICES.get().iter().filter(|device| device.0 == kind).nth(index)?.1 {
        Place::Mmio(_, slot) => {
            // SAFETY: the slot holds a virtio device, and stays mapped.
            let transport = unsafe { MmioTransport::new(NonNull::new(slot.start as _)?, length(slot) as usize) };
            transport.ok().map(Into::into)
        }
        Place::Pci(function) => function.open().map(Into::into),
    }
}

#[cfg(target_arch = "x86_64")]
pub fn any_found() -> bool {
    !DEVICES.get().is_empty()
}

/// Lowers every device's interrupt line, and says whether any was raised.
pub fn acknowledge_interrupts() -> bool {
    let raised = DEVICES.get().iter().filter(|(_, place)| match place {
        Place::Mmio(registers, _) => {
            let status: u32 = registers.read(MMIO_INTERRUPT_STATUS);
            if status != 0 {
                registers.write(MMIO_INTERRUPT_ACKNOWLEDGE, status);
            }
            status != 0
        }
        Place::Pci(function) => function.acknowledge_interrupt(),
    });
    raised.count() > 0
}
