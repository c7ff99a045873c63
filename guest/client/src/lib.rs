//! Starts a Smalti guest, or connects to one, and gets pictures from it.
//!
//! ```no_run
//! use smalti::{Content, Guest, MachineOptions, View};
//!
//! let mut guest = Guest::start(&MachineOptions::default())?; // QEMU's RISC-V virt board
//! guest.load(&Content::read("model.glb")?)?;
//! let mut view = View::default();
//! (view.picture.width, view.picture.height) = (640, 360);
//! let picture = guest.render(&view)?;
//! picture.save("model.png")?;
//! println!("{:08x}", picture.checksum());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Guest::connect`] uses a guest that is running already, and [`Guest::call`] makes any request of the [`protocol`].

mod connection;
mod content;
mod error;
mod guest;
mod host;
pub mod image;
mod machine;
mod needs;
pub mod output;
pub mod pack;
mod picture;
mod port;
pub mod qemu;

pub use connection::{Reply, Request};
pub use content::Content;
pub use error::{Error, Result};
pub use guest::{Guest, View};
pub use host::{Host, now_ns};
pub use machine::{Accel, Machine, MachineOptions};
pub use needs::Needs;
pub use picture::Picture;
pub use port::listen;
pub use smalti_protocol as protocol;
