//! Reads requests from a link and writes replies to it.

use core::fmt::Write;

use bytemuck::{Pod, bytes_of};
use smalti_protocol::reply::Ready;
use smalti_protocol::{Header, HeaderScanner, Message, limits};

use super::fault::Fault;
use crate::link::{Link, LinkError};

/// Room for the fixed part of any request.
const FIXED_BYTES: usize = 128;
/// A reply up to this size is one write, since each costs an exit from the virtual machine.
const GATHERED_BYTES: usize = 512;

pub struct Channel<'l> {
    link: &'l mut dyn Link,
    /// The request being answered.
    header: Header,
    /// What has not been read of its body, and then of its checksum.
    body_left: u64,
    has_crc_left: bool,
    crc: crc32fast::Hasher,
}

impl<'l> Channel<'l> {
    /// Waits for a client, and tells it that the service is listening.
    pub fn accept(link: &'l mut dyn Link) -> Result<Self, LinkError> {
        link.accept()?;
        let header = Header::new(0, 0, 0, 0);
        let mut channel = Self { link, header, body_left: 0, has_crc_left: false, crc: Default::default() };
        channel.reply(&Ready, &[]).map(|()| channel)
    }

    /// Waits for the next request, passing over anything that is not a header, and returns its kind.
    pub fn next(&mut self) -> Result<u16, LinkError> {
        let mut scanner = HeaderScanner::default();
        loop {
            let count = self.link.read(scanner.space(), false)?;
            let Some(header) = scanner.advance(count, drop) else { continue };
            (self.header, self.body_left, self.has_crc_left) = (header, 0, false);
            // So long a body is not waited for: the search for a header simply goes on.
            if let Err(fault) = Fault::check_limit("the request's length", header.length, limits::MESSAGE_BYTES) {
                self.refuse(&fault)?;
                continue;
            }
            (self.body_left, self.has_crc_left) = (header.length, header.is_checked());
            self.crc.reset();
            match Fault::require(header.flags & !Header::CHECKED == 0, "the header has an unknown flag") {
                Ok(()) => return Ok(header.kind),
                Err(fault) => self.refuse(&fault)?,
            }
        }
    }

    /// How much of the body has not been read.
    pub fn left(&self) -> u64 {
        self.body_left
    }

    /// Reads the struct that starts the body.
    pub fn start<M: Message>(&mut self) -> Result<M, Fault> {
        const { assert!(size_of::<M>() <= FIXED_BYTES) };
        let bytes = &mut [0_u8; FIXED_BYTES][..size_of::<M>()];
        self.read(bytes)?;
        bytemuck::checked::try_pod_read_unaligned(bytes).or(Err(Fault::Malformed("the request holds an unknown value")))
    }

    /// Reads a body that is only its struct.
    pub fn whole<M: Message>(&mut self) -> Result<M, Fault> {
        let message = self.start()?;
        self.rest::<u8>(&mut []).map(|()| message)
    }

    /// Reads all that is left of the body, and checks it.
    pub fn rest<T: Pod>(&mut self, items: &mut [T]) -> Result<(), Fault> {
        self.read(bytemuck::cast_slice_mut(items))?;
        Fault::require(self.body_left == 0, "the request is too long")?;
        if core::mem::take(&mut self.has_crc_left) {
            let mut crc = [0; 4];
            self.fill(&mut crc)?;
            if u32::from_le_bytes(crc) != self.crc.clone().finalize() {
                return Err(Fault::Checksum);
            }
        }
        Ok(())
    }

    /// Answers the request.
    pub fn reply<M: Message>(&mut self, message: &M, bulk: &[u8]) -> Result<(), LinkError> {
        let mut gathered = heapless::Vec::<u8, GATHERED_BYTES>::new();
        let address = (M::KIND, self.header.flags & Header::CHECKED, self.header.tag);
        Header::write_message(address, &[bytes_of(message), bulk], |bytes| {
            if gathered.extend_from_slice(bytes).is_err() {
                self.link.write(&core::mem::take(&mut gathered))?;
                self.link.write(bytes)?;
            }
            Ok(())
        })?;
        self.link.write(&gathered)
    }

    /// Passes over the rest of the request, and says why it was not carried out.
    pub fn refuse(&mut self, fault: &Fault) -> Result<(), LinkError> {
        let skipped = match *fault {
            Fault::Link(error) => Err(error),
            _ => self.skip(),
        };
        if let Err(error @ (LinkError::Closed | LinkError::Ended)) = skipped {
            return Err(error);
        }
        let mut text = heapless::String::<256>::new();
        // A sentence that does not fit is cut short.
        write!(text, "{fault}").ok();
        self.reply(&fault.refusal(), text.as_bytes())
    }

    fn skip(&mut self) -> Result<(), LinkError> {
        let (mut left, mut sink) = (self.body_left + 4 * u64::from(self.has_crc_left), [0; 4096]);
        while left > 0 {
            let count = left.min(sink.len() as u64) as usize;
            left -= self.link.read(&mut sink[..count], true)? as u64;
        }
        Ok(())
    }

    fn read(&mut self, bytes: &mut [u8]) -> Result<(), Fault> {
        let left = self.body_left.checked_sub(bytes.len() as u64);
        self.body_left = left.ok_or(Fault::Malformed("the request is too short"))?;
        self.fill(bytes)?;
        if self.has_crc_left {
            self.crc.update(bytes);
        }
        Ok(())
    }

    fn fill(&mut self, mut bytes: &mut [u8]) -> Result<(), LinkError> {
        while !bytes.is_empty() {
            let count = self.link.read(bytes, true)?;
            bytes = &mut bytes[count..];
        }
        Ok(())
    }
}
