//! Finding virtio devices on PCI, and what `virtio-drivers` leaves undone: bridges, addresses and bus mastering.

use core::ops::Range;

use virtio_drivers::transport::DeviceType;
use virtio_drivers::transport::pci::bus::{
    BarInfo, Command, ConfigurationAccess, DeviceFunction, HeaderType, PCI_CAP_ID_VNDR, PciRoot,
};
use virtio_drivers::transport::pci::{PciTransport, virtio_device_type};

use super::arch::PciConfiguration;
use super::mmio::Registers;
use super::paging::{Access, PageTables};
use super::{Dma, virtio};
use crate::inventory::Inventory;

const BRIDGE_BUS_NUMBERS: u8 = 0x18;
const VIRTIO_ISR_CAPABILITY: u16 = 3;

/// A virtio device that is ready for a driver.
pub struct Function {
    configuration: PciConfiguration,
    address: DeviceFunction,
    interrupt_status: Registers,
}

impl Function {
    pub fn open(&self) -> Option<PciTransport> {
        PciTransport::new::<Dma, _>(&mut PciRoot::new(self.configuration), self.address).ok()
    }

    /// Reading the status lowers the line.
    pub fn acknowledge_interrupt(&self) -> bool {
        self.interrupt_status.read::<u8>(0) != 0
    }
}

/// Looks at bus 0, and behind the bridges that the firmware has numbered.
///
/// # Safety
///
/// No other core may have started, and the inventory must be true.
pub unsafe fn discover(inventory: &Inventory, tables: &mut PageTables, found: &mut dyn FnMut(DeviceType, Function)) {
    // SAFETY: the caller's promise; the memory is mapped below.
    let Some(configuration) = (unsafe { PciConfiguration::new(inventory) }) else { return };
    let mut window = 0..0;
    if let Some(host) = &inventory.pci {
        tables.map(host.ecam.clone(), Access::Device);
        window = host.window.clone();
    }
    Scan { configuration, window, tables, found }.bus(0);
}

struct Scan<'a> {
    configuration: PciConfiguration,
    window: Range<u64>,
    tables: &'a mut PageTables,
    found: &'a mut dyn FnMut(DeviceType, Function),
}

impl Scan<'_> {
    fn bus(&mut self, bus: u8) {
        for (address, info) in PciRoot::new(self.configuration).enumerate_bus(bus) {
            if info.header_type == HeaderType::PciPciBridge {
                let behind = (self.configuration.read_word(address, BRIDGE_BUS_NUMBERS) >> 8) as u8;
                if behind > bus {
                    self.bus(behind);
                }
            } else if let Some(kind) = virtio_device_type(&info).filter(|&kind| virtio::is_wanted(kind))
                && let Some(function) = self.prepare(address)
            {
                (self.found)(kind, function);
            }
        }
    }

    fn prepare(&mut self, address: DeviceFunction) -> Option<Function> {
        let mut root = PciRoot::new(self.configuration);
        // Off once, rather than around each BAR that is sized: an emulator rebuilds its memory map every time.
        let (_, command) = root.get_status_command(address);
        root.set_command(address, Command::empty());
        let mut bases = [0; 6];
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
            bases[usize::from(index)] = base;
        }
        root.set_command(address, (command | Command::MEMORY_SPACE | Command::BUS_MASTER) - Command::INTERRUPT_DISABLE);

        let status = root.capabilities(address).find(|capability| {
            capability.id == PCI_CAP_ID_VNDR && capability.private_header >> 8 == VIRTIO_ISR_CAPABILITY
        })?;
        let field = |offset| self.configuration.read_word(address, status.offset.saturating_add(offset) & !3);
        let base = bases.get(usize::from(field(4) as u8)).filter(|&&base| base != 0)?;
        // SAFETY: the device says that its interrupt status is there, in a BAR that was mapped above.
        let interrupt_status = unsafe { Registers::new(base + u64::from(field(8))) };
        Some(Function { configuration: self.configuration, address, interrupt_status })
    }
}
