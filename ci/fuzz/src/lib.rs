//! What the fuzz targets share: awkward numbers, and a conversation with the real service.

use std::cell::RefCell;
use std::convert::Infallible;

use bytemuck::{bytes_of, cast_slice};
use libfuzzer_sys::arbitrary::{self, Arbitrary};
// Installs the critical section.
use smalti_jobs as _;
use smalti_protocol::{Header, HeaderScanner, Message};
use smalti_render::{Backend, Serial};
use smalti_service::display::{NoDisplay, Screen};
use smalti_service::link::{Link, LinkError};
use smalti_service::{Arguments, Context, Memory, serve};

/// Enough for small scenes, and little enough that large requests are refused and not waited for.
pub const MEMORY_BYTES: usize = 2 << 20;

const AWKWARD: [f32; 12] =
    [0.0, -0.0, 1.0, f32::NAN, f32::INFINITY, f32::MAX, f32::MIN_POSITIVE, 1e-45, 1e-20, 1e7, 1e19, 2_147_483_648.0];

/// A float that is often ordinary, often awkward, and may be any.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub enum Number {
    /// So many thirty-seconds.
    Near(i8),
    /// So many quarters.
    Far(i16),
    /// A zero, a NaN, an infinity or an extreme; negated if odd.
    Awkward(u8),
    /// These bits.
    Any(u32),
}

impl Number {
    /// The float.
    pub fn value(self) -> f32 {
        match self {
            Self::Near(steps) => f32::from(steps) / 32.0,
            Self::Far(steps) => f32::from(steps) / 4.0,
            Self::Awkward(which) => {
                AWKWARD[usize::from(which / 2) % AWKWARD.len()] * [1.0, -1.0][usize::from(which % 2)]
            }
            Self::Any(bits) => f32::from_bits(bits),
        }
    }
}

/// A word of a message or a pack.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub enum Word {
    /// An id, a choice or a flag.
    Tiny(u8),
    /// A count, or a number just below 2^32.
    Small(i8),
    /// A float, or any bits.
    Number(Number),
}

impl Word {
    /// The word.
    pub fn bits(self) -> u32 {
        match self {
            Self::Tiny(value) => u32::from(value % 5),
            Self::Small(value) => value as u32,
            Self::Number(number) => number.value().to_bits(),
        }
    }
}

/// The bytes that a client sends.
#[derive(Default)]
pub struct Script(pub Vec<u8>);

impl Script {
    /// Appends a request of any kind, with any body.
    pub fn raw(&mut self, kind: u16, flags: u16, body: &[&[u8]]) {
        let Ok(()) = Header::write_message::<Infallible>((kind, flags, 1), body, |bytes| {
            self.0.extend_from_slice(bytes);
            Ok(())
        });
    }

    /// Appends a request.
    pub fn ask<M: Message>(&mut self, message: M, bulk: &[u32]) {
        self.raw(M::KIND, 0, &[bytes_of(&message), cast_slice(bulk)]);
    }

    /// Plays the script to the service, checks that it frees everything, and returns each reply's kind and body.
    pub fn play(&self, backend: Backend, memory_bytes: usize) -> Vec<(u16, Vec<u8>)> {
        thread_local!(static RAM: RefCell<Vec<u8>> = RefCell::new(vec![0xa5; MEMORY_BYTES]));
        let mut tape = Tape { input: &self.0, output: Vec::new() };
        RAM.with_borrow_mut(|ram| {
            let (memory, mut display) = (Memory::new(&mut ram[..memory_bytes]), NoDisplay);
            let screen = Screen::new(&mut display, &memory);
            serve(
                &Serial,
                Context { arguments: Arguments(""), memory: &memory, screen, initrd: &[], backend },
                &mut tape,
            );
            assert_eq!(memory.free_bytes(), memory.total_bytes(), "memory has leaked");
        });
        let (mut rest, mut replies) = (&tape.output[..], Vec::new());
        while let Some(bytes) = rest.split_off(..Header::SIZE) {
            let mut scanner = HeaderScanner::default();
            scanner.space().copy_from_slice(bytes);
            let header = scanner.advance(Header::SIZE, drop).expect("a reply starts with a header");
            let body = rest.split_off(..header.length as usize + 4 * usize::from(header.is_checked()));
            replies.push((header.kind, body.expect("a reply is whole").to_vec()));
        }
        // The first is `Ready`.
        replies.split_off(1)
    }
}

struct Tape<'a> {
    input: &'a [u8],
    output: Vec<u8>,
}

impl Link for Tape<'_> {
    fn read(&mut self, bytes: &mut [u8], _within_message: bool) -> Result<usize, LinkError> {
        std::io::Read::read(&mut self.input, bytes).ok().filter(|&count| count > 0).ok_or(LinkError::Ended)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), LinkError> {
        self.output.extend_from_slice(bytes);
        Ok(())
    }
}
