//! How messages are found in a stream of bytes.

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

/// The fixed-size start of a message's body.
pub trait Message: NoUninit + CheckedBitPattern {
    /// What [`Header::kind`] holds.
    const KIND: u16;
}

/// Gives each message its kind.
macro_rules! kinds {
    ($($message:ty = $kind:literal,)*) => {
        $(impl $crate::Message for $message {
            const KIND: u16 = $kind;
        })*
    };
}
pub(crate) use kinds;

/// The start of every message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    magic: [u8; 4],
    /// Which message follows.
    pub kind: u16,
    /// [`CHECKED`](Self::CHECKED) or zero.
    pub flags: u16,
    /// The size of the body in bytes.
    pub length: u64,
    /// Any number that the client likes. A reply has its request's.
    pub tag: u32,
    crc: u32,
}

impl Header {
    /// The size of a header in bytes.
    pub const SIZE: usize = size_of::<Self>();
    /// The body is followed by its CRC-32, for links that can damage bytes. A reply is checked if its request was.
    pub const CHECKED: u16 = 1;
    const MAGIC: [u8; 4] = *b"SMLT";

    /// A header with its magic number and its own checksum.
    pub fn new(kind: u16, flags: u16, tag: u32, length: u64) -> Self {
        let header = Self { magic: Self::MAGIC, kind, flags, length, tag, crc: 0 };
        Self { crc: crc32fast::hash(&bytemuck::bytes_of(&header)[..Self::SIZE - 4]), ..header }
    }

    /// Whether a checksum follows the body.
    pub fn is_checked(&self) -> bool {
        self.flags & Self::CHECKED != 0
    }

    /// Passes a whole message to `write` in pieces, its body being the parts of `body` end to end.
    pub fn write_message<E>(
        (kind, flags, tag): (u16, u16, u32),
        body: &[&[u8]],
        mut write: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let header = Self::new(kind, flags, tag, body.iter().map(|part| part.len() as u64).sum());
        write(bytemuck::bytes_of(&header))?;
        body.iter().try_for_each(|part| write(part))?;
        if header.is_checked() {
            let mut crc = crc32fast::Hasher::new();
            body.iter().for_each(|part| crc.update(part));
            write(&crc.finalize().to_le_bytes())?;
        }
        Ok(())
    }
}

/// Finds the next header in a stream that may hold other bytes too, without reading past it.
#[derive(Clone, Debug, Default)]
pub struct HeaderScanner {
    bytes: [u8; Header::SIZE],
    filled: usize,
}

impl HeaderScanner {
    /// Where to put the stream's next bytes. Never empty.
    pub fn space(&mut self) -> &mut [u8] {
        &mut self.bytes[self.filled..]
    }

    /// Takes in `count` bytes that were put in [`space`](Self::space). Those that belong to no header go to `stray`.
    pub fn advance(&mut self, count: usize, mut stray: impl FnMut(u8)) -> Option<Header> {
        self.filled += count;
        if self.filled == Header::SIZE {
            let header: Header = bytemuck::pod_read_unaligned(&self.bytes);
            if header == Header::new(header.kind, header.flags, header.tag, header.length) {
                self.filled = 0;
                return Some(header);
            }
        }
        let could_start = |start: usize| self.bytes[start..self.filled].iter().zip(&Header::MAGIC).all(|(a, b)| a == b);
        let refused = usize::from(self.filled == Header::SIZE);
        let start = (refused..self.filled).find(|&start| could_start(start)).unwrap_or(self.filled);
        self.bytes[..start].iter().copied().for_each(&mut stray);
        self.bytes.copy_within(start..self.filled, 0);
        self.filled -= start;
        None
    }
}

#[cfg(test)]
mod tests {
    extern crate std;

    use std::vec::Vec;

    use super::*;

    #[test]
    fn a_header_is_found_after_any_cut_off_header_in_reads_of_any_size() {
        let (cut, whole) = (Header::new(2, 0, 7, 99), Header::new(3, Header::CHECKED, 8, 1 << 33));
        for kept in 0..Header::SIZE {
            for step in 1..=Header::SIZE {
                let noise = [b"SSM boot text\n", &bytemuck::bytes_of(&cut)[..kept]].concat();
                let stream = [&noise, bytemuck::bytes_of(&whole), b"body"].concat();
                let (mut scanner, mut rest, mut strays) = (HeaderScanner::default(), &stream[..], Vec::new());
                let found = loop {
                    let count = scanner.space().len().min(step);
                    scanner.space()[..count].copy_from_slice(rest.split_off(..count).unwrap());
                    if let Some(header) = scanner.advance(count, |byte| strays.push(byte)) {
                        break header;
                    }
                };
                assert_eq!((found, rest, strays), (whole, &b"body"[..], noise));
            }
        }
    }
}
