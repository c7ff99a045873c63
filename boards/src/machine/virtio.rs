//! The list of virtio devices, on either bus.

use core::mem::ManuallyDrop;
use core::ptr::NonNull;

use heapless::Vec;
use virtio_drivers::transport::mmio::MmioTransport;
use virtio_drivers::transport::{DeviceType, SomeTransport, Transport};

use super::paging::{Access, PageTables};
use super::{BootCell, pci};
use crate::inventory::{Inventory, length};

/// A transport that is never dropped, which would reset the device, and is only ever copied.
struct Device {
    kind: DeviceType,
    transport: ManuallyDrop<SomeTransport<'static>>,
}

// SAFETY: only `copy` reads the transport, and that touches no register.
unsafe impl Sync for Device {}

impl Device {
    fn copy(&self) -> ManuallyDrop<SomeTransport<'static>> {
        // SAFETY: a transport is only the addresses of registers. Those that acknowledge interrupts are ours, and the
        // rest belong to the one driver that has the device open.
        unsafe { core::ptr::read(&self.transport) }
    }
}

static DEVICES: BootCell<Vec<Device, 32>> = BootCell::new(Vec::new());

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
    let mut add = |kind, transport| _ = devices.push(Device { kind, transport: ManuallyDrop::new(transport) });
    for slot in &inventory.virtio_slots {
        let Some(header) = NonNull::new(slot.start as _) else { continue };
        // SAFETY: the caller's promise, and the slot is mapped below if it is kept.
        let Ok(transport) = (unsafe { MmioTransport::new(header, length(slot) as usize) }) else { continue };
        if is_wanted(transport.device_type()) {
            tables.map(slot.clone(), Access::Device);
            add(transport.device_type(), transport.into());
        } else {
            core::mem::forget(transport);
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        pci::discover(inventory, tables, &mut |transport| add(transport.device_type(), transport.into()));
        DEVICES.set(devices);
    }
}

/// Opens the `index`th device of a kind, which must not be open already. Dropping the transport resets the device.
pub fn open_virtio(kind: DeviceType, index: usize) -> Option<SomeTransport<'static>> {
    let device = DEVICES.get().iter().filter(|device| device.kind == kind).nth(index)?;
    Some(ManuallyDrop::into_inner(device.copy()))
}

#[cfg(target_arch = "x86_64")]
pub fn any_found() -> bool {
    !DEVICES.get().is_empty()
}

/// Lowers every device's interrupt line, and says whether any was raised.
pub fn acknowledge_interrupts() -> bool {
    DEVICES.get().iter().filter(|device| !device.copy().ack_interrupt().is_empty()).count() > 0
}
