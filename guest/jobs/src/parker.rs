//! How cores sleep and wake.

/// How the cores that share a [`Queue`](crate::Queue) sleep and wake each other.
pub trait Parker: Sync {
    /// Names a core to wake: its number in a kernel, a thread handle on a host.
    type Core: Clone + PartialEq + Send + Sync;

    /// The core that is calling.
    fn current(&self) -> Self::Core;

    /// Sleeps until this core is [unparked](Self::unpark).
    ///
    /// It must return at once if the core was unparked since `park` last returned, and may return for no reason.
    fn park(&self);

    /// Wakes `core`, or makes its next [`park`](Self::park) return at once.
    fn unpark(&self, core: &Self::Core);

    /// Lets a moment pass, and says whether a core that has found nothing `round` times should look again or sleep.
    ///
    /// Looking again saves the cost of a wake-up when work follows work closely. The default spins for a few
    /// microseconds, which is little to lose when there are more virtual cores than real ones.
    fn spin(&self, round: u32) -> bool {
        core::hint::spin_loop();
        round < 128
    }
}

/// Spins for as long as the parker allows, and says whether `is_ready` came true.
pub(crate) fn spin_until(parker: &impl Parker, is_ready: impl Fn() -> bool) -> bool {
    let mut round = 0_u32;
    while !is_ready() {
        if !parker.spin(round) {
            return false;
        }
        round = round.saturating_add(1);
    }
    true
}
