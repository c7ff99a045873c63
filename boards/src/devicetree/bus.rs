//! Typed properties, and the translation of bus addresses, which `fdt` leaves to its user.

use core::ops::Range;

use super::Error;

pub type Node<'a> = fdt::helpers::UnalignedFallibleNode<'a>;

/// The last eight bytes of a big-endian number.
pub fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

pub trait Properties<'a>: Copy {
    fn bytes(self, name: &str) -> Result<Option<&'a [u8]>, Error>;

    fn number(self, name: &str) -> Result<Option<u64>, Error> {
        Ok(self.bytes(name)?.map(big_endian))
    }

    fn cells(self, name: &str) -> Result<&'a [[u8; 4]], Error> {
        Ok(self.bytes(name)?.unwrap_or_default().as_chunks().0)
    }

    fn strings(self, name: &str) -> Result<impl Iterator<Item = &'a [u8]>, Error> {
        Ok(self.bytes(name)?.into_iter().flat_map(|list| list.split(|&byte| byte == 0)))
    }

    fn text(self, name: &str) -> Result<Option<&'a str>, Error> {
        let text = self.strings(name)?.next().map(str::from_utf8);
        text.transpose().map_err(|_| Error::Invalid("a string is not UTF-8"))
    }

    fn is_enabled(self) -> Result<bool, Error> {
        Ok(matches!(self.text("status")?, None | Some("okay" | "ok")))
    }
}

impl<'a> Properties<'a> for Node<'a> {
    fn bytes(self, name: &str) -> Result<Option<&'a [u8]>, Error> {
        Ok(self.raw_property(name)?.map(|property| property.value))
    }
}

/// One entry of a `ranges` property.
pub struct Window<'a> {
    /// The address on the bus, whose first cell may hold flags.
    pub child: &'a [u8],
    pub parent: u64,
    pub bytes: u64,
}

/// A node as the parent of devices.
pub struct Bus<'a, 'p> {
    pub node: Node<'a>,
    parent: Option<&'p Bus<'a, 'p>>,
    address_bytes: usize,
    size_bytes: usize,
    depth: usize,
}

impl<'a, 'p> Bus<'a, 'p> {
    pub fn new(node: Node<'a>, parent: Option<&'p Self>) -> Result<Self, Error> {
        let address_cells = node.number("#address-cells")?.unwrap_or(2);
        let size_cells = node.number("#size-cells")?.unwrap_or(1);
        let depth = parent.map_or(0, |parent| parent.depth + 1);
        if address_cells > 4 || size_cells > 4 || depth > 32 {
            return Err(Error::Invalid("a bus has impossible cell counts or is nested too deeply"));
        }
        Ok(Self { node, parent, address_bytes: 4 * address_cells as usize, size_bytes: 4 * size_cells as usize, depth })
    }

    /// The physical addresses in the `reg` property of a node on this bus.
    pub fn regions(&self, device: Node<'a>) -> Result<impl Iterator<Item = Result<Range<u64>, Error>>, Error> {
        let entries = device.bytes("reg")?.unwrap_or_default();
        Ok(entries.chunks_exact((self.address_bytes + self.size_bytes).max(1)).map(|entry| {
            let (address, size) = entry.split_at(self.address_bytes);
            let start = self.to_physical(big_endian(address))?;
            Ok(start..start.saturating_add(big_endian(size)))
        }))
    }

    /// The first region of a node on this bus.
    pub fn registers(&self, device: Node<'a>) -> Result<Range<u64>, Error> {
        self.regions(device)?.next().unwrap_or(Err(Error::Invalid("a device has no registers")))
    }

    pub fn windows(&self) -> Result<impl Iterator<Item = Window<'a>>, Error> {
        let parent_bytes = self.parent.map_or(0, |parent| parent.address_bytes);
        let entries = self.node.bytes("ranges")?.unwrap_or_default();
        Ok(entries.chunks_exact((self.address_bytes + parent_bytes + self.size_bytes).max(1)).map(move |entry| {
            let (child, rest) = entry.split_at(self.address_bytes);
            let (parent, size) = rest.split_at(parent_bytes);
            Window { child, parent: big_endian(parent), bytes: big_endian(size) }
        }))
    }

    fn to_physical(&self, address: u64) -> Result<u64, Error> {
        let Some(parent) = self.parent else { return Ok(address) };
        let translated = self.windows()?.find_map(|window| {
            let offset = address.checked_sub(big_endian(window.child)).filter(|&offset| offset < window.bytes)?;
            window.parent.checked_add(offset)
        });
        parent.to_physical(translated.unwrap_or(address))
    }
}
