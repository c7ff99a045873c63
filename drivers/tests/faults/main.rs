//! The drivers against model devices, sound and hostile.

mod gpu;
mod input;
mod serial;

use smalti_drivers::Kernel;
use smalti_model_device::{Bus, Device, Fault, HeapDma};

/// Faults of the rings and registers that no driver can work through.
const HOSTILE: [Fault; 8] = [
    Fault::Silent,
    Fault::NeedsReset,
    Fault::ImpossibleId,
    Fault::UnheldId,
    Fault::ReturnsTwice,
    Fault::HugeLength,
    Fault::TinyLength,
    Fault::IndexJumps,
];

/// A kernel whose clock is the model's.
struct Simulated<D>(Bus<D>);

impl<D: Device> Kernel for Simulated<D> {
    type Hal = HeapDma;
    type Transport = Bus<D>;

    fn now_ns(&self) -> u64 {
        self.0.now_ns()
    }

    fn rest(&self, deadline_ns: u64) {
        assert!(deadline_ns < 3600 * 1_000_000_000, "the driver hangs");
        self.0.rest(deadline_ns);
    }
}
