//! A queue entry, and the latch that keeps what it borrows alive.
#![allow(unsafe_code)]

use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use crate::parker::{Parker, spin_until};
use crate::sync::{AtomicBool, AtomicUsize};

/// What a job calls, with the index that it was submitted with.
pub type Task<'a> = dyn Fn(usize) + Sync + 'a;

/// Set in a latch's count once its owner may be asleep.
const OWNER_SLEEPS: usize = 1 << (usize::BITS - 1);

/// Counts the unfinished jobs of one scope.
pub(crate) struct Latch<Core> {
    count: AtomicUsize,
    panicked: AtomicBool,
    owner: Core,
}

impl<Core> Latch<Core> {
    pub(crate) fn new(owner: Core) -> Self {
        Self { count: AtomicUsize::new(0), panicked: AtomicBool::new(false), owner }
    }

    /// Returns when every job has ended. Only the owner calls this, and submits nothing afterwards.
    pub(crate) fn wait(&self, parker: &impl Parker) {
        let is_open = || self.count.load(Acquire) & !OWNER_SLEEPS == 0;
        if !spin_until(parker, is_open) {
            self.count.fetch_or(OWNER_SLEEPS, AcqRel);
            while !is_open() {
                parker.park();
            }
        }
    }

    pub(crate) fn saw_panic(&self) -> bool {
        self.panicked.load(Relaxed)
    }
}

/// One call of a task, counted by a latch until it has run.
pub(crate) struct Job<Core> {
    task: *const Task<'static>,
    index: usize,
    latch: *const Latch<Core>,
}

// SAFETY: the pointers stand for shared references to a `Sync` task and a `Sync` latch.
unsafe impl<Core: Sync> Send for Job<Core> {}

impl<Core: Clone> Job<Core> {
    /// # Safety
    ///
    /// `task` and `latch` must stay valid, and in place, until [`Latch::wait`] has returned.
    pub(crate) unsafe fn new(task: &Task<'_>, index: usize, latch: &Latch<Core>) -> Self {
        latch.count.fetch_add(1, Relaxed);
        // SAFETY: only the lifetime changes, and the caller answers for that.
        let task = unsafe { core::mem::transmute::<*const Task<'_>, *const Task<'static>>(task) };
        Self { task, index, latch }
    }

    pub(crate) fn belongs_to(&self, latch: &Latch<Core>) -> bool {
        core::ptr::eq(self.latch, latch)
    }

    pub(crate) fn run(self, parker: &impl Parker<Core = Core>) {
        let mut ending = Ending { latch: self.latch, parker, panicked: true };
        // SAFETY: the latch counts this job until `ending` is dropped, so the task is still there.
        unsafe { (*self.task)(self.index) };
        ending.panicked = false;
    }
}

/// Takes a job off its latch's count, also when the task unwinds.
struct Ending<'a, P: Parker> {
    latch: *const Latch<P::Core>,
    parker: &'a P,
    panicked: bool,
}

impl<P: Parker> Drop for Ending<'_, P> {
    fn drop(&mut self) {
        // SAFETY: the latch lives while it counts this job, and is not touched after the count goes down.
        let latch = unsafe { &*self.latch };
        if self.panicked {
            latch.panicked.store(true, Relaxed);
        }
        let owner = latch.owner.clone();
        if latch.count.fetch_sub(1, AcqRel) == OWNER_SLEEPS | 1 {
            self.parker.unpark(&owner);
        }
    }
}
