//! Heap-free drivers for virtio-gpu, virtio-serial and virtio-input, on [`virtio_drivers`]' transports and queues.
//!
//! The drivers know no address and no interrupt controller. A [`Kernel`] gives them memory, a clock and a way to rest.
//!
//! ```
//! use smalti_drivers::gpu::{Gpu, Rect, Scanout};
//! use smalti_drivers::{Error, Kernel};
//!
//! fn fade<K: Kernel>(kernel: K, transport: K::Transport, frames: &mut [[u32; 64 * 64]; 2]) -> Result<(), Error> {
//!     let mut scanout = Scanout::new(Gpu::new(kernel, transport)?);
//!     scanout.attach(64, 64, frames.as_flattened())?;
//!     for blue in 0..256 {
//!         let frame = blue as usize % 2;
//!         frames[frame].fill(blue); // while the device reads the other frame
//!         scanout.present(frame, Rect::sized(64, 64))?;
//!     }
//!     scanout.finish()
//! }
//! ```
//!
//! # A faulty device
//!
//! Every wait has a deadline, and ids and lengths from the device are checked. When a device stays silent or breaks
//! the rules, the call returns an [`Error`], the device is reset, and the next call starts it again. Devices are only
//! ever told to write to the drivers' own pages, which are not freed unless the reset is confirmed, and to the pixels
//! of a 3D [`download`](gpu::virgl::Context::download).

#![no_std]
#![warn(missing_docs)]

#[cfg(target_endian = "big")]
compile_error!("the wire formats are laid out for little-endian machines");

mod device;
mod error;
pub mod gpu;
pub mod input;
mod kernel;
mod ring;
pub mod serial;

pub use error::Error;
pub use kernel::Kernel;
pub use virtio_drivers;
