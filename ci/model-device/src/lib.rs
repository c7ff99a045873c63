//! virtio devices for host tests, with faults that can be switched on.
//!
//! They share no code with the drivers. A device works only while its driver rests, on a simulated clock, so a test
//! of a timeout takes no time, and a driver that reuses a buffer too early is found out. A device that is told to
//! write outside live DMA pages panics.

mod bus;
mod console;
mod fault;
mod gpu;
mod input;
mod memory;
mod queues;

pub use bus::{Bus, Device};
pub use console::Console;
pub use fault::Fault;
pub use gpu::{Gpu, Image};
pub use input::Input;
pub use memory::{HeapDma, live_dma_pages};
pub use queues::Queues;
