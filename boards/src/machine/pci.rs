//! Finding virtio devices on PCI, and what `virtio-drivers` leaves undone: bridges, addresses and bus mastering.

use core::ops::Range;

use virtio_drivers::transport::pci::bus::{BarInfo, Command, ConfigurationAccess, DeviceFunction, HeaderType, PciRoot};
use virtio_drivers::transport::pci::{PciTransport, virtio_device_type};

use super::arch::PciConfiguration;
use super::paging::{Access, PageTables};
use super::{Dma, virtio};
use crate::inventory::Inventory;

const BRIDGE_BUS_NUMBERS: u8 = 0x18;

/// Looks at bus 0, and behind the bridges that the firmware has numbered.
///
/// # Safety
///
/// No other core may have started, and the inventory's host bridge must be reachable at its physical address.
pub unsafe fn discover(inventory: &Inventory, tables: &mut PageTables, found: &mut dyn FnMut(PciTransport)) {
    // SAFETY: the caller's promise.
    let Some(configuration) = (unsafe { PciConfiguration::new(inventory) }) else { return };
    let window = inventory.pci_window.clone();
    Scan { configuration, window, tables, found }.bus(0);
}

struct Scan<'a> {
    configuration: PciConfiguration,
    window: Range<u64>,
    tables: &'a mut PageTables,
    found: &'a mut dyn FnMut(PciTransport),
}

impl Scan<'_> {
    fn bus(&mut self, bus: u8) {
        for (address, info) in PciRoot::new(self.configuration).enumerate_bus(bus) {
            if info.header_type == HeaderType::PciPciBridge {
                let behind = (self.configuration.read_word(address, BRIDGE_BUS_NUMBERS) >> 8) as u8;
                if behind > bus {
                    self.bus(behind);
                }
            } else if virtio_device_type(&info).is_some_and(virtio::is_wanted)
                && let Some(transport) = self.prepare(address)
            {
                (self.found)(transport);
            }
        }
    }

    fn prepare(&mut self, address: DeviceFunction) -> Option<PciTransport> {
        let mut root = PciRoot::new(self.configuration);
        // Off once, rather than around each BAR that is sized: an emulator rebuilds its memory map every time.
        let (_, command) = root.get_status_command(address);
        root.set_command(address, Command::empty());
        for (index, bar) in (0..).zip(root.bars(address).ok()?) {
            let Some(ref bar @ BarInfo::Memory { address: mut base, size, .. }) = bar else { continue };
            if base == 0 {
                // Taken from the top, because a firmware that placed other devices started at the bottom.
                base = Some(self.window.end.checked_sub(size)? / size * size).filter(|&at| at >= self.window.start)?;
                self.window.end = base;
                match bar.takes_two_entries() {
                    true => root.set_bar_64(address, index, base),
                    false => root.set_bar_32(address, index, base as u32),
                }
            }
            self.tables.map(base..base + size, Access::Device);
        }
        let transport = PciTransport::new::<Dma, _>(&mut root, address).ok()?;
        root.set_command(address, (command | Command::MEMORY_SPACE | Command::BUS_MASTER) - Command::INTERRUPT_DISABLE);
        Some(transport)
    }
}
