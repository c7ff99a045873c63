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
