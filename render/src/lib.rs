//! A software 3D pipeline with no heap, no OS and the same pixels on every machine.
#![no_std]

mod executor;

pub use executor::{Executor, JobRecord, Serial, Stage};
pub use glam;
