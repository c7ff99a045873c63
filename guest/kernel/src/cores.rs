//! The job queue and the critical section, on the board's cores.

use smalti_boards::machine;
use smalti_jobs::{Cpu, Parker, Queue};

/// The one queue that all work goes through.
pub static QUEUE: Queue<BareCores> = Queue::new(BareCores);

smalti_jobs::install_critical_section!(BareCores);

/// The cores of the bare machine.
pub struct BareCores;

#[allow(unsafe_code)]
// SAFETY: each core has a fixed number of its own, and no interrupt handler takes a lock.
unsafe impl Cpu for BareCores {
    fn id() -> usize {
        machine::core_index()
    }
}

impl Parker for BareCores {
    type Core = usize;

    fn current(&self) -> usize {
        machine::core_index()
    }

    fn park(&self) {
        machine::park();
    }

    fn unpark(&self, core: &usize) {
        machine::unpark(*core);
    }
}
