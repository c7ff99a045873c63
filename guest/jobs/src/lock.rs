//! A critical section that holds across cores.
#![allow(unsafe_code)]

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sync::{AtomicBool, AtomicUsize, const_fn};

/// What a [`CoreLock`] needs from the machine.
///
/// # Safety
///
/// [`id`](Self::id) must differ between cores, never change on one, and never be `usize::MAX`. If an interrupt handler
/// enters a critical section, [`mask_interrupts`](Self::mask_interrupts) must keep it from running.
pub unsafe trait Cpu {
    /// Tells the calling core from all others.
    fn id() -> usize;

    /// Masks this core's interrupts and says whether they were on. The default suits a kernel whose handlers take no
    /// lock.
    fn mask_interrupts() -> bool {
        false
    }

    /// Turns this core's interrupts back on.
    fn unmask_interrupts() {}

    /// Lets a moment pass after finding the lock taken for the `round`th time.
    fn relax(_round: u32) {
        core::hint::spin_loop();
    }
}

const NOBODY: usize = usize::MAX;

/// A spin lock that its holder may take again.
///
/// It is unfair on purpose: a lock that is handed over in order stalls every core whenever a host has descheduled the
/// next one in line.
pub struct CoreLock {
    holder: AtomicUsize,
    depth: AtomicUsize,
    interrupts_were_on: AtomicBool,
}

impl CoreLock {
    const_fn! {
        /// A lock that nobody holds.
        pub fn new() -> Self {
            Self {
                holder: AtomicUsize::new(NOBODY),
                depth: AtomicUsize::new(0),
                interrupts_were_on: AtomicBool::new(false),
            }
        }
    }

    /// Masks interrupts and waits until this core holds the lock.
    pub fn acquire<C: Cpu>(&self) {
        let (interrupts_were_on, core) = (C::mask_interrupts(), C::id());
        if self.holder.load(Relaxed) != core {
            let mut round = 0_u32;
            while self.holder.compare_exchange(NOBODY, core, Acquire, Relaxed).is_err() {
                // Reading leaves the cache line with the holder.
                while self.holder.load(Relaxed) != NOBODY {
                    C::relax(round);
                    round = round.saturating_add(1);
                }
            }
            self.interrupts_were_on.store(interrupts_were_on, Relaxed);
        }
        self.depth.store(self.depth.load(Relaxed) + 1, Relaxed);
    }

    /// Undoes one [`acquire`](Self::acquire).
    ///
    /// # Safety
    ///
    /// This core must hold the lock.
    pub unsafe fn release<C: Cpu>(&self) {
        let depth = self.depth.load(Relaxed) - 1;
        self.depth.store(depth, Relaxed);
        if depth == 0 {
            let interrupts_were_on = self.interrupts_were_on.load(Relaxed);
            self.holder.store(NOBODY, Release);
            if interrupts_were_on {
                C::unmask_interrupts();
            }
        }
    }
}

impl Default for CoreLock {
    fn default() -> Self {
        Self::new()
    }
}

/// Makes a [`CoreLock`] on the given [`Cpu`] the program's `critical-section` implementation. Use it once, and not
/// with the `std` feature, which has done so already.
#[macro_export]
macro_rules! install_critical_section {
    ($cpu:ty) => {
        #[allow(unsafe_code)]
        const _: () = {
            use $crate::critical_section::{Impl, RawRestoreState, set_impl};

            static LOCK: $crate::CoreLock = $crate::CoreLock::new();
            struct Section;
            set_impl!(Section);

            // SAFETY: the lock admits one core at a time, nests, and orders memory as a mutex does.
            unsafe impl Impl for Section {
                unsafe fn acquire() -> RawRestoreState {
                    LOCK.acquire::<$cpu>();
                    Default::default()
                }

                unsafe fn release(_: RawRestoreState) {
                    // SAFETY: `critical-section` pairs each release with an acquire on the same core.
                    unsafe { LOCK.release::<$cpu>() }
                }
            }
        };
    };
}
