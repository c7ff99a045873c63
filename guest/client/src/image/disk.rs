//! GPT disks with one FAT partition, made in memory.

use std::io::{self, Cursor, Write};
use std::path::Path;

use gpt::partition_types::{self, OperatingSystem, Type};
use smalti_boards::FirmwarePartition;

use super::Error;

const SECTOR: usize = 512;
const MIB: usize = 1 << 20;
/// Enough clusters for FAT32, the one kind that every firmware reads.
const MIN_VOLUME_BYTES: usize = 36 * MIB;
/// The attribute that makes U-Boot look in a partition.
const BOOTABLE: u64 = 1 << 2;

/// A disk with the board's firmware partitions, filled from `firmware` if it is given, and then a partition of `files`.
pub fn build(
    partitions: &[FirmwarePartition],
    firmware: Option<&Path>,
    files: &[(&str, &[u8])],
) -> Result<Vec<u8>, Error> {
    let firmware_end = partitions.iter().map(|partition| partition.first_sector + partition.sectors).max().unwrap_or(1);
    let start = (firmware_end as usize * SECTOR).next_multiple_of(MIB);
    let content: usize = files.iter().map(|(_, bytes)| bytes.len()).sum();
    let volume = start..start + (content + content / 16 + 4 * MIB).next_multiple_of(MIB).max(MIN_VOLUME_BYTES);

    // The last MiB holds the backup of the partition table.
    let mut disk = vec![0; volume.end + MIB];
    if let Some(folder) = firmware {
        partitions.iter().try_for_each(|partition| copy_firmware(&mut disk, partition, folder))?;
    }
    write_volume(&mut disk[volume.clone()], files)?;
    write_table(&mut disk, partitions, (volume.start / SECTOR) as u64, (volume.len() / SECTOR) as u64)
        .map_err(io::Error::other)?;
    Ok(disk)
}

fn copy_firmware(disk: &mut [u8], partition: &FirmwarePartition, folder: &Path) -> Result<(), Error> {
    let path = folder.join(partition.file);
    let unsuitable = |cause: String| Error::Unsuitable(format!("{}: {cause}", path.display()));
    let bytes = std::fs::read(&path).map_err(|error| unsuitable(error.to_string()))?;
    let room = partition.sectors as usize * SECTOR;
    if !(1..=room).contains(&bytes.len()) {
        return Err(unsuitable(format!("it has {} bytes, and its partition takes 1 to {room}", bytes.len())));
    }
    disk[partition.first_sector as usize * SECTOR..][..bytes.len()].copy_from_slice(&bytes);
    Ok(())
}

fn write_volume(volume: &mut [u8], files: &[(&str, &[u8])]) -> io::Result<()> {
    let options = fatfs::FormatVolumeOptions::new().fat_type(fatfs::FatType::Fat32).volume_label(*b"SMALTI     ");
    fatfs::format_volume(Cursor::new(&mut *volume), options)?;
    let system = fatfs::FileSystem::new(Cursor::new(volume), fatfs::FsOptions::new())?;
    for (path, bytes) in files {
        for (folder_end, _) in path.match_indices('/') {
            system.root_dir().create_dir(&path[..folder_end])?;
        }
        system.root_dir().create_file(path)?.write_all(bytes)?;
    }
    system.unmount()
}

fn write_table(
    disk: &mut [u8],
    firmware: &[FirmwarePartition],
    first_sector: u64,
    sectors: u64,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let last_sector = (disk.len() / SECTOR - 1) as u32;
    let mut device = Cursor::new(disk);
    gpt::mbr::ProtectiveMBR::with_lb_size(last_sector).overwrite_lba0(&mut device)?;
    let mut table = gpt::GptConfig::new().writable(true).create_from_device(device, None)?;
    for (number, partition) in (1..).zip(firmware) {
        let kind = Type { guid: uuid::Uuid::from_u128(partition.kind), os: OperatingSystem::None };
        table.add_partition_at(partition.file, number, partition.first_sector, partition.sectors, kind, 0)?;
    }
    table.add_partition_at(
        "smalti",
        firmware.len() as u32 + 1,
        first_sector,
        sectors,
        partition_types::EFI,
        BOOTABLE,
    )?;
    table.write()?;
    Ok(())
}
