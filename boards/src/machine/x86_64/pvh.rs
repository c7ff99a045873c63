//! Entry from a hypervisor, by the PVH boot protocol.

use pvh::start_info::MemmapType;
use pvh::start_info::reader::StartInfoReader;

use crate::inventory::Inventory;
use crate::machine::console::fatal;

/// Free once the start info has been copied.
const LOW_PAGES: u64 = 0x8000;
/// Within the hole below 4 GiB on each of QEMU's PCs. Its quick firmware, qboot, gives devices no addresses.
const PCI_WINDOW: core::ops::Range<u64> = 0xe000_0000..0xfe00_0000;
/// microvm's virtio slots. Only AML names them, so they are probed; elsewhere nothing answers there.
const VIRTIO_SLOTS: u64 = 0xfeb0_0000;
const VIRTIO_SLOT_BYTES: u64 = 512;
const VIRTIO_SLOT_COUNT: u64 = 24;

pub extern "C" fn main(start_info: u32) -> ! {
    let mut inventory = Inventory::default();
    // SAFETY: this is the first core, and the protocol passes the address of the start info.
    let info = unsafe {
        super::take_over(&mut inventory);
        StartInfoReader::from_paddr_identity(start_info)
    };
    let Some(info) = info else { fatal(format_args!("the PVH start info is broken")) };

    for entry in info.memmap() {
        let range = entry.addr..entry.addr.saturating_add(entry.size);
        if entry.ty() == MemmapType::Ram {
            inventory.add_ram(range);
        } else if inventory.reserved.len() < inventory.reserved.capacity() - 1 {
            inventory.reserved.extend([range]);
        }
    }
    let initrd = info.modlist().next().map(|module| module.raw().paddr..module.raw().paddr + module.raw().size);
    inventory.initrd = initrd.filter(|initrd| !initrd.is_empty());
    let Some(arguments) = info.cmdline().unwrap_or_default().to_str().ok().and_then(|text| text.try_into().ok()) else {
        fatal(format_args!("the kernel arguments are too long, or not UTF-8"))
    };
    inventory.arguments = arguments;
    inventory.pci_window = PCI_WINDOW;
    let slots = (0..VIRTIO_SLOT_COUNT).rev().map(|slot| VIRTIO_SLOTS + slot * VIRTIO_SLOT_BYTES);
    inventory.virtio_slots.extend(slots.map(|start| start..start + VIRTIO_SLOT_BYTES));

    // SAFETY: the entry code has mapped the first 4 GiB, and the addresses are the hypervisor's.
    unsafe { super::boot(&mut inventory, info.raw().rsdp_paddr, LOW_PAGES) }
}
