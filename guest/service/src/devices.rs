//! Joins a platform to the drivers.

use smalti_drivers::Kernel;

use crate::Platform;

/// A [`Platform`] as the drivers see it.
pub struct Devices<'p, P>(pub &'p P);

impl<P> Clone for Devices<'_, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P> Copy for Devices<'_, P> {}

impl<P: Platform> Kernel for Devices<'_, P> {
    type Hal = P::Hal;
    type Transport = P::Transport;

    fn now_ns(&self) -> u64 {
        self.0.now_ns()
    }

    fn rest(&self, deadline_ns: u64) {
        self.0.sleep_until(deadline_ns);
    }
}
