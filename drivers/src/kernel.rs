//! What the drivers need from the system that they run in.

use virtio_drivers::Hal;
use virtio_drivers::transport::Transport;

/// Memory, time and rest for the drivers.
pub trait Kernel {
    /// Gives memory that devices can reach.
    ///
    /// Rings are freed and allocated again at each reset. `share` must hand the device the buffer itself, not a copy,
    /// and need no `unshare`: pixels change after they are attached, and a reset abandons the buffers in flight.
    type Hal: Hal;

    /// Reaches a device's registers.
    type Transport: Transport;

    /// A monotonic clock in nanoseconds.
    fn now_ns(&self) -> u64;

    /// Rests until a virtio device interrupts or the clock reaches `deadline_ns`. May return early, as the default does.
    ///
    /// The drivers find news in their rings, so acknowledging the interrupt is the kernel's part.
    fn rest(&self, deadline_ns: u64) {
        let _ = deadline_ns;
        core::hint::spin_loop();
    }

    /// How long a device may take over one request. Ten seconds by default.
    fn timeout_ns(&self) -> u64 {
        10_000_000_000
    }
}
