//! Entry as a UEFI application: asks the firmware for the screen, ACPI and the memory map, then dismisses it.

use core::ffi::c_void;
use core::ptr::null_mut;
use core::slice;

use r_efi::efi::{self, BootServices, Guid, Handle, MemoryDescriptor, SystemTable};
use r_efi::protocols::graphics_output as gop;

use crate::inventory::{Framebuffer, Inventory, PAGE, PixelFormat};
use crate::machine::console::fatal;

pub extern "C" fn main(image: Handle, system: &SystemTable) -> ! {
    let mut inventory = Inventory::default();
    // SAFETY: the firmware passes a valid system table, and its services are not used after they have been left.
    unsafe {
        let services = &*system.boot_services;
        let tables = slice::from_raw_parts(system.configuration_table, system.number_of_table_entries);
        let rsdp = [efi::ACPI_20_TABLE_GUID, efi::ACPI_10_TABLE_GUID]
            .iter()
            .find_map(|guid| tables.iter().find(|table| table.vendor_guid == *guid))
            .map_or(0, |table| table.vendor_table as u64);
        inventory.framebuffer = framebuffer(services);

        let mut low_pages = 0x9_ffff;
        let allocated = (services.allocate_pages)(efi::ALLOCATE_MAX_ADDRESS, efi::LOADER_DATA, 2, &mut low_pages);
        let has_left = leave(image, services, &mut inventory);
        super::take_over(&mut inventory);
        if allocated.is_error() || !has_left {
            fatal(format_args!("the firmware gave no memory map, or no memory below 1 MiB"));
        }
        super::boot(&mut inventory, rsdp, low_pages)
    }
}

/// The first screen that is plain memory. virtio-gpu's is not, and is driven by us instead.
unsafe fn framebuffer(services: &BootServices) -> Option<Framebuffer> {
    let mut guid: Guid = gop::PROTOCOL_GUID;
    let (mut count, mut handles) = (0, null_mut());
    // SAFETY: the calls follow the UEFI specification, and pointers are used only after success.
    unsafe {
        if (services.locate_handle_buffer)(efi::BY_PROTOCOL, &mut guid, null_mut(), &mut count, &mut handles).is_error()
        {
            return None;
        }
        slice::from_raw_parts(handles, count).iter().find_map(|&handle| {
            let mut protocol: *mut c_void = null_mut();
            (services.handle_protocol)(handle, &mut guid, &mut protocol);
            let mode = protocol.cast::<gop::Protocol>().as_ref()?.mode.as_ref()?;
            let info = mode.info.as_ref()?;
            let masks = &info.pixel_information;
            let format = match (info.pixel_format, masks.red_mask, masks.reserved_mask) {
                (gop::PIXEL_BLUE_GREEN_RED_RESERVED_8_BIT_PER_COLOR, ..) => PixelFormat::Xrgb8888,
                (gop::PIXEL_RED_GREEN_BLUE_RESERVED_8_BIT_PER_COLOR, ..) => PixelFormat::Xbgr8888,
                (gop::PIXEL_BIT_MASK, 0xff_0000, 0) => PixelFormat::Rgb888,
                (gop::PIXEL_BIT_MASK, 0xff_0000, _) => PixelFormat::Xrgb8888,
                (gop::PIXEL_BIT_MASK, 0xf800, _) => PixelFormat::Rgb565,
                _ => return None,
            };
            (mode.frame_buffer_base != 0).then_some(Framebuffer {
                base: mode.frame_buffer_base,
                width: info.horizontal_resolution,
                height: info.vertical_resolution,
                stride: info.pixels_per_scan_line * format.bytes() as u32,
                format,
            })
        })
    }
}

/// Exits boot services and records the free RAM. Says whether that worked.
unsafe fn leave(image: Handle, services: &BootServices, inventory: &mut Inventory) -> bool {
    let mut map = [0_u64; 8192];
    // The firmware may change the map between the two calls, and then refuses.
    (0..4).any(|_| {
        let (mut bytes, mut key, mut stride, mut version) = (size_of_val(&map), 0, 0, 0);
        // SAFETY: the calls follow the UEFI specification, and `bytes` of descriptors are valid after success.
        unsafe {
            if (services.get_memory_map)(&mut bytes, map.as_mut_ptr().cast(), &mut key, &mut stride, &mut version)
                .is_error()
                || (services.exit_boot_services)(image, key).is_error()
            {
                return false;
            }
            for offset in (0..bytes).step_by(stride) {
                let entry = map.as_ptr().byte_add(offset).cast::<MemoryDescriptor>().read_unaligned();
                // The firmware's page tables are in there, but nothing is written until ours are in force.
                if matches!(entry.r#type, efi::CONVENTIONAL_MEMORY | efi::BOOT_SERVICES_CODE | efi::BOOT_SERVICES_DATA)
                {
                    inventory.add_ram(entry.physical_start..entry.physical_start + entry.number_of_pages * PAGE);
                }
            }
        }
        true
    })
}
