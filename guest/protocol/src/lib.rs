//! The messages and the scene pack that the guest and its clients exchange: one definition for both ends.
#![no_std]

pub mod pack;
