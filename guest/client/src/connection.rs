//! Requests and their replies on a link.

use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::time::{Duration, Instant};

use bytemuck::Pod;
use smalti_protocol::reply::{Ready, Refusal, Welcome};
use smalti_protocol::request::Hello;
use smalti_protocol::{Header, HeaderScanner, Message, VERSION, limits};

use crate::port::Port;
use crate::{Error, Result};

/// Longer than the silence after which a guest on a UART gives up the message of a client that vanished.
const HELLO_INTERVAL: Duration = Duration::from_secs(3);
/// How much of what the guest prints between messages is kept for reports.
const CONSOLE_BYTES: usize = 2048;
/// The longest reply: the largest picture at QOI's worst.
const REPLY_BYTES: u64 = 5 * (limits::PICTURE_SIDE as u64).pow(2) + 64;

/// A request with its bulk data.
pub struct Request<'a> {
    kind: u16,
    fixed: &'a [u8],
    bulk: Vec<&'a [u8]>,
}

impl<'a> Request<'a> {
    /// A request that is only its struct.
    pub fn new<M: Message>(message: &'a M) -> Self {
        Self { kind: M::KIND, fixed: bytemuck::bytes_of(message), bulk: Vec::new() }
    }

    /// Appends an array to the body.
    pub fn with<T: Pod>(mut self, items: &'a [T]) -> Self {
        self.bulk.push(bytemuck::cast_slice(items));
        self
    }
}

/// A reply that is not a refusal.
#[derive(Debug)]
pub struct Reply {
    kind: u16,
    body: Vec<u8>,
}

impl Reply {
    /// The reply's struct and the bytes after it, if it is of this kind.
    pub fn open<M: Message>(&self) -> Result<(M, &[u8])> {
        let parts = self.body.split_at_checked(size_of::<M>()).filter(|_| self.kind == M::KIND);
        let (fixed, bulk) = parts.ok_or(Error::Protocol("it is of another kind than was asked for"))?;
        let message = bytemuck::checked::try_pod_read_unaligned(fixed);
        Ok((message.map_err(|_| Error::Protocol("it holds an unknown value"))?, bulk))
    }

    /// The reply's struct and the records after it.
    pub fn records<M: Message, T: Pod>(&self) -> Result<(M, Vec<T>)> {
        let (message, bulk) = self.open()?;
        Ok((message, bulk.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()))
    }

    fn unless_refused(self) -> Result<Self> {
        if self.kind != Refusal::KIND {
            return Ok(self);
        }
        let (refusal, text) = self.open()?;
        Err(Error::Refused { refusal, message: printable(text) })
    }
}

pub(crate) struct Connection {
    pub(crate) port: Port,
    scanner: HeaderScanner,
    console: Vec<u8>,
    tag: u32,
}

impl Connection {
    pub(crate) fn new(port: Port) -> Self {
        // Replies meant for an earlier client must not pass for ours.
        Self { port, scanner: HeaderScanner::default(), console: Vec::new(), tag: fastrand::u32(..) }
    }

    /// Says hello until the service answers, which it may do only after booting.
    pub(crate) fn greet(&mut self, patience: Duration) -> Result<Welcome> {
        let start = Instant::now();
        self.port.patience = HELLO_INTERVAL.min(patience);
        let mut tag = self.send(&[Request::new(&Hello { version: VERSION })])?;
        while start.elapsed() < patience {
            match self.receive(start + patience) {
                Ok((answered, reply)) if answered == tag => return Ok(reply.unless_refused()?.open()?.0),
                Ok((_, reply)) if reply.kind != Ready::KIND => continue,
                Ok(_) | Err(Error::Protocol(_)) => {}
                Err(Error::System(error)) if error.kind() == ErrorKind::TimedOut => {}
                Err(error) => return Err(error),
            }
            tag = self.send(&[Request::new(&Hello { version: VERSION })])?;
        }
        Err(io::Error::from(ErrorKind::TimedOut).into())
    }

    /// Sends the requests and reads all their replies. The first refusal is the error.
    pub(crate) fn exchange(&mut self, requests: &[Request<'_>], patience: Duration) -> Result<Vec<Reply>> {
        self.port.patience = patience;
        let mut replies = Vec::new();
        // Both ends would wait for ever if we sent more than the link holds while the guest sends a picture. A UART
        // holds nothing.
        let alone = self.port.is_uart || requests.iter().any(|request| !request.bulk.is_empty());
        for batch in requests.chunks(if alone { 1 } else { 128 }) {
            let first = self.send(batch)?;
            for place in 0..batch.len() as u32 {
                let deadline = Instant::now() + patience;
                replies.push(loop {
                    match self.receive(deadline)? {
                        (tag, reply) if tag == first.wrapping_add(place) => break reply,
                        (_, reply) if reply.kind == Ready::KIND => {}
                        _ => return Err(Error::Protocol("it answers another request")),
                    }
                });
            }
        }
        replies.into_iter().map(Reply::unless_refused).collect()
    }

    /// What the guest printed between messages, as it does on a UART.
    pub(crate) fn console(&self) -> String {
        printable(&self.console)
    }

    /// Returns the tag of the first request; the others count up from it.
    fn send(&mut self, requests: &[Request<'_>]) -> io::Result<u32> {
        let (first, flags) = (self.tag, if self.port.is_uart { Header::CHECKED } else { 0 });
        let mut writer = BufWriter::new(&mut self.port);
        let sent = requests.iter().try_for_each(|request| {
            let (tag, body) = (self.tag, [&[request.fixed], &request.bulk[..]].concat());
            self.tag = tag.wrapping_add(1);
            Header::write_message((request.kind, flags, tag), &body, |bytes| writer.write_all(bytes))
        });
        let sent = sent.and_then(|()| writer.flush());
        // Dropping the writer would wait a second time for a guest that hangs.
        drop(writer.into_parts());
        sent.map(|()| first)
    }

    /// `deadline` bounds the wait for a header even if other bytes keep coming.
    fn receive(&mut self, deadline: Instant) -> Result<(u32, Reply)> {
        let header = loop {
            let count = self.port.read(self.scanner.space())?;
            if count == 0 {
                return Err(io::Error::from(ErrorKind::UnexpectedEof).into());
            }
            if let Some(header) = self.scanner.advance(count, |byte| self.console.push(byte)) {
                break header;
            }
            self.console.drain(..self.console.len().saturating_sub(CONSOLE_BYTES));
            if Instant::now() > deadline {
                return Err(io::Error::from(ErrorKind::TimedOut).into());
            }
        };
        if header.length > REPLY_BYTES {
            return Err(Error::Protocol("it is longer than any picture"));
        }
        let mut body = vec![0; header.length as usize];
        self.port.read_exact(&mut body)?;
        if header.is_checked() {
            let mut crc = [0; 4];
            self.port.read_exact(&mut crc)?;
            if crc32fast::hash(&body) != u32::from_le_bytes(crc) {
                return Err(Error::Protocol("it does not match its checksum"));
            }
        }
        Ok((header.tag, Reply { kind: header.kind, body }))
    }
}

/// Text from the guest, without anything that could steer a terminal.
pub(crate) fn printable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(|c: char| c.is_control() && c != '\n', "").trim().to_owned()
}
