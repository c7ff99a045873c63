//! Discovery from a flattened device tree.

mod bus;
mod devices;

use fdt::{Fdt, FdtError};

use self::bus::{Bus, Node, Properties, big_endian};
use crate::inventory::Inventory;

/// Why a device tree cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It is not a well-formed tree.
    #[error("the device tree is broken: {0}")]
    Malformed(FdtError),
    /// A value is impossible.
    #[error("the device tree is broken: {0}")]
    Invalid(&'static str),
    /// It lacks something essential.
    #[error("the device tree names no {0}")]
    Missing(&'static str),
    /// It lists more of something than the kernel has room for.
    #[error("the device tree has too many {0}")]
    TooMany(&'static str),
}

impl From<FdtError> for Error {
    fn from(error: FdtError) -> Self {
        Self::Malformed(error)
    }
}

/// The bytes that [`total_size`] needs.
pub const HEADER_BYTES: usize = 40;

/// The length of the tree that begins with `header`.
pub fn total_size(header: &[u8; HEADER_BYTES]) -> Result<usize, Error> {
    let word = |index: usize| big_endian(&header[4 * index..][..4]);
    let (magic, size) = (word(0), word(1));
    if magic != 0xd00d_feed {
        return Err(FdtError::BadMagic.into());
    }
    // The parser adds these offsets and lengths unchecked.
    if size > 16 << 20 || word(2) + word(9) > size || word(3) + word(8) > size || word(4) > size {
        return Err(Error::Invalid("its header has impossible sizes"));
    }
    Ok(size as usize)
}

/// Fills `inventory` from the tree in `blob`. After an error it holds what was found until then.
pub fn discover(blob: &[u8], boot_hart: u32, inventory: &mut Inventory) -> Result<(), Error> {
    total_size(blob.first_chunk().ok_or(FdtError::SliceTooSmall)?)?;
    let tree = Fdt::new_unaligned_fallible(blob)?;
    let root = fdt::nodes::AsNode::as_node(&tree.root()?);

    let reservations = &blob[tree.header().memory_reserve_map_offset as usize..];
    for entry in reservations.chunks_exact(16).take_while(|entry| entry.iter().any(|&byte| byte != 0)) {
        let start = big_endian(&entry[..8]);
        reserve(inventory, start..start.saturating_add(big_endian(&entry[8..])))?;
    }

    let console = read_chosen(root, inventory)?;
    let boot_controller = read_harts(root, boot_hart, inventory)?;
    devices::Scan { inventory, console, boot_controller }.bus(&Bus::new(root, None)?)?;

    let lacks = |what| Err(Error::Missing(what));
    match inventory {
        Inventory { ram, .. } if ram.is_empty() => lacks("memory"),
        Inventory { timer_hz: 0, .. } => lacks("timebase-frequency"),
        _ => Ok(()),
    }
}

fn reserve(inventory: &mut Inventory, range: core::ops::Range<u64>) -> Result<(), Error> {
    inventory.reserved.push(range).map_err(|_| Error::TooMany("reserved memory ranges"))
}

/// Reads the arguments and the initrd, and returns the name of the console's node.
fn read_chosen<'a>(root: Node<'a>, inventory: &mut Inventory) -> Result<Option<&'a str>, Error> {
    let Some(chosen) = root.child("chosen")? else { return Ok(None) };
    let arguments = chosen.text("bootargs")?.unwrap_or_default();
    inventory.arguments = arguments.try_into().map_err(|_| Error::TooMany("bytes of kernel arguments"))?;
    if let (Some(start), Some(end)) = (chosen.number("linux,initrd-start")?, chosen.number("linux,initrd-end")?) {
        inventory.initrd = (start < end).then_some(start..end);
    }

    // A path or an alias, with options after a colon: "serial0:115200n8".
    let Some(mut path) = chosen.text("stdout-path")?.and_then(|path| path.split(':').next()) else { return Ok(None) };
    if let Some(aliases) = root.child("aliases")? {
        path = aliases.text(path)?.unwrap_or(path);
    }
    Ok(path.rsplit('/').next())
}

/// Lists the harts that can run the kernel, and returns the phandle of the boot hart's interrupt controller.
fn read_harts(root: Node<'_>, boot_hart: u32, inventory: &mut Inventory) -> Result<Option<u64>, Error> {
    let cpus = root.child("cpus")?.ok_or(Error::Missing("cpus"))?;
    inventory.timer_hz = cpus.number("timebase-frequency")?.unwrap_or(0);
    let mut boot_controller = None;
    inventory.has_zbb = true;
    for cpu in cpus.children()? {
        let cpu = cpu?;
        let Some(id) = cpu.number("reg")?.and_then(|id| u32::try_from(id).ok()) else { continue };
        if id == boot_hart {
            inventory.timer_hz = cpu.number("timebase-frequency")?.unwrap_or(inventory.timer_hz);
            if let Some(controller) = cpu.child("interrupt-controller")? {
                boot_controller = controller.number("phandle")?;
            }
        }
        let is_usable = can_run_kernel(cpu)?;
        if is_usable || id == boot_hart {
            inventory.has_zbb &= has_extension(cpu, "zba")? && has_extension(cpu, "zbb")?;
        }
        if is_usable {
            // Far more are listed than are ever started.
            _ = inventory.cores.push(id);
        }
    }
    Ok(boot_controller)
}

fn has_extension(cpu: Node<'_>, name: &str) -> Result<bool, Error> {
    Ok(cpu.text("riscv,isa")?.is_some_and(|isa| isa.split('_').any(|extension| extension == name))
        || cpu.strings("riscv,isa-extensions")?.any(|extension| extension == name.as_bytes()))
}

/// Trees call monitor harts "okay", and one vendor's even gives its monitor hart an MMU, so all three tests count.
fn can_run_kernel(cpu: Node<'_>) -> Result<bool, Error> {
    let has_mmu = cpu.text("mmu-type")?.is_some_and(|mmu| mmu != "riscv,none");
    let letters = cpu.text("riscv,isa")?.and_then(|isa| isa.strip_prefix("rv64")?.split(['_', 'z', 'x']).next());
    let has_floats = letters.is_some_and(|letters| letters.contains(['d', 'g']))
        || cpu.strings("riscv,isa-extensions")?.any(|extension| extension == b"d");
    Ok(cpu.is_enabled()? && has_mmu && has_floats)
}
