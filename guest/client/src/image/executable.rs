//! The headers that make one flat, position-independent kernel a Linux Image, a PVH ELF file or a UEFI application.

use smalti_boards::Arch;

use super::Kernel;

const PAGE: usize = 4096;

/// Appends little-endian fields, each as wide as its type.
macro_rules! put {
    ($file:expr; $($field:expr),+ $(,)?) => { $($file.extend($field.to_le_bytes());)+ };
}

/// Appends `bytes` at the next page boundary.
fn put_pages(file: &mut Vec<u8>, bytes: &[u8]) {
    file.resize(file.len().next_multiple_of(PAGE), 0);
    file.extend(bytes);
}

pub fn linux_image(kernel: Kernel<'_>) -> Vec<u8> {
    const IMAGE_SIZE: std::ops::Range<usize> = 16..24;
    let image_size = kernel.memory_bytes();
    let mut file = kernel.bytes;
    if !kernel.scene.is_empty() {
        file[IMAGE_SIZE].copy_from_slice(&image_size.to_le_bytes());
        file.resize(kernel.header.memory_bytes as usize, 0);
        file.extend(kernel.scene);
    }
    file
}

pub fn pvh(kernel: Kernel<'_>) -> Vec<u8> {
    const HEADER_BYTES: u16 = 64;
    const SEGMENT_BYTES: u16 = 56;
    const EXECUTABLE: u16 = 2;
    const X86_64: u16 = 62;
    const LOAD: u32 = 1;
    const NOTE: u32 = 4;
    const NOTE_BYTES: usize = 24;
    const PHYS32_ENTRY: u32 = 18;

    let base = Arch::X86_64.link_address();
    let (entry, memory_bytes) = (base + u64::from(kernel.header.pvh_entry), kernel.header.memory_bytes as usize);
    let (note_offset, scene_offset) = (PAGE - NOTE_BYTES, PAGE + kernel.bytes.len().next_multiple_of(PAGE));
    // Kind, offset in the file, address, length in the file, length in memory.
    let mut segments =
        vec![(NOTE, note_offset, 0, NOTE_BYTES, 0), (LOAD, PAGE, base, kernel.bytes.len(), memory_bytes)];
    if !kernel.scene.is_empty() {
        segments.push((LOAD, scene_offset, base + memory_bytes as u64, kernel.scene.len(), kernel.scene.len()));
    }

    let mut file = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    put!(file; EXECUTABLE, X86_64, 1_u32, entry, u64::from(HEADER_BYTES), 0_u64, 0_u32);
    put!(file; HEADER_BYTES, SEGMENT_BYTES, segments.len() as u16, 0_u16, 0_u16, 0_u16);
    for (kind, offset, address, in_file, in_memory) in segments {
        // QEMU finds the entry point by the note's alignment, which must be 4.
        put!(file; kind, 7_u32, offset as u64, address, address, in_file as u64, in_memory as u64, 4_u64);
    }
    file.resize(note_offset, 0);
    put!(file; 4_u32, 8_u32, PHYS32_ENTRY, u32::from_le_bytes(*b"Xen\0"), entry);
    put_pages(&mut file, &kernel.bytes);
    put_pages(&mut file, kernel.scene);
    file
}

/// A PE file needs no relocation table, since the kernel relocates itself.
pub fn uefi_application(kernel: Kernel<'_>) -> Vec<u8> {
    const PE_HEADER: u32 = 64;
    const X86_64: u16 = 0x8664;
    const EXECUTABLE_AT_ANY_ADDRESS: u16 = 0x22;
    const PE32_PLUS: u16 = 0x20b;
    const DIRECTORIES: u16 = 16;
    const APPLICATION: u16 = 10;
    const NX_COMPATIBLE: u16 = 0x100;
    const CODE: u32 = 0x6000_0020;
    const DATA: u32 = 0xc000_0040;

    let (code, data) = kernel.bytes.split_at(kernel.header.code_bytes as usize);
    let mut sections = vec![
        (b".text\0\0\0", CODE, code, code.len()),
        (b".data\0\0\0", DATA, data, kernel.header.memory_bytes as usize - code.len()),
    ];
    if !kernel.scene.is_empty() {
        sections.push((b".scene\0\0", DATA, kernel.scene, kernel.scene.len()));
    }
    let (page, code_bytes) = (PAGE as u32, code.len() as u32);
    let image_bytes = page + (kernel.memory_bytes() as u32).next_multiple_of(page);

    let mut file = b"MZ".to_vec();
    file.resize(PE_HEADER as usize - 4, 0);
    put!(file; PE_HEADER, u32::from_le_bytes(*b"PE\0\0"));
    put!(file; X86_64, sections.len() as u16, 0_u32, 0_u64, 112 + 8 * DIRECTORIES, EXECUTABLE_AT_ANY_ADDRESS);
    put!(file; PE32_PLUS, 0_u16, code_bytes, 0_u64, page + kernel.header.uefi_entry, page);
    // The preferred address, two alignments, and versions.
    put!(file; 0_u64, page, page, 0_u128);
    put!(file; image_bytes, page, 0_u32, APPLICATION, NX_COMPATIBLE);
    // Stack and heap sizes, loader flags, and directories that are all empty.
    put!(file; 0_u128, 0_u128, 0_u32, u32::from(DIRECTORIES));
    file.resize(file.len() + 8 * usize::from(DIRECTORIES), 0);

    let (mut address, mut offset) = (page, page);
    for &(name, flags, bytes, in_memory) in &sections {
        let in_file = bytes.len().next_multiple_of(PAGE) as u32;
        put!(file; u64::from_le_bytes(*name), in_memory as u32, address, in_file, offset, 0_u64, 0_u32, flags);
        (address, offset) = (address + in_memory as u32, offset + in_file);
    }
    sections.iter().for_each(|section| put_pages(&mut file, section.2));
    file.resize(offset as usize, 0);
    file
}
