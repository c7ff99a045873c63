//! The messages and the scene pack that the guest and its clients exchange: one definition for both ends.
//!
//! A message is a [`Header`], then the fixed-size struct that its kind names, then any bulk data. Everything is
//! little-endian and laid out as the structs here are.
#![no_std]

mod header;
pub mod limits;
pub mod pack;
pub mod reply;
pub mod request;

pub use header::{Header, HeaderScanner, Message};

/// The version of the protocol that this release speaks.
pub const VERSION: u32 = 1;

/// The name of the virtio-serial port that carries the protocol.
pub const PORT_NAME: &str = "smalti";

const _: () = assert!(cfg!(target_endian = "little"), "messages and packs are used as they lie in memory");
