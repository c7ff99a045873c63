//! The shared queue, and the loop that idle cores run.

use core::sync::atomic::Ordering::Relaxed;

use heapless::{Deque, Vec};

use crate::job::{Job, Latch};
use crate::parker::{Parker, spin_until};
use crate::sync::{AtomicBool, Locked, const_fn};

/// How many jobs a [`Queue`] holds unless its type says otherwise.
pub const CAPACITY: usize = 1024;

/// How many idle cores can sleep at once. Any more keep looking for work.
pub const MAX_SLEEPERS: usize = if cfg!(test) { 4 } else { 256 };

/// A queue of up to `N` jobs, shared by any number of cores. Submit with [`for_each`](Self::for_each) or
/// [`scope`](Self::scope).
pub struct Queue<P: Parker, const N: usize = CAPACITY> {
    state: Locked<State<P::Core, N>>,
    /// Whether there are jobs, for spinning cores to read without the lock. Only a hint.
    has_jobs: AtomicBool,
    parker: P,
}

struct State<Core, const N: usize> {
    jobs: Deque<Job<Core>, N>,
    sleepers: Vec<Core, MAX_SLEEPERS>,
    closed: bool,
}

/// What an idle core does next.
enum Step<Core> {
    Run(Job<Core>),
    Sleep,
    Look,
    Leave,
}

impl<P: Parker, const N: usize> Queue<P, N> {
    const_fn! {
        /// An empty queue.
        pub fn new(parker: P) -> Self {
            let state = State { jobs: Deque::new(), sleepers: Vec::new(), closed: false };
            Self { state: Locked::new(state), has_jobs: AtomicBool::new(false), parker }
        }
    }

    /// The parker that the queue was made with.
    pub fn parker(&self) -> &P {
        &self.parker
    }

    /// How many jobs no core has started yet.
    pub fn waiting_jobs(&self) -> usize {
        self.state.with(|state| state.jobs.len())
    }

    /// How many cores are asleep in [`work`](Self::work), or about to be.
    pub fn sleeping_cores(&self) -> usize {
        self.state.with(|state| state.sleepers.len())
    }

    /// Runs jobs, oldest first, and sleeps when there are none. Returns once the queue is [closed](Self::close) and
    /// empty.
    pub fn work(&self) {
        let core = self.parker.current();
        loop {
            let may_sleep = !spin_until(&self.parker, || self.has_jobs.load(Relaxed));
            let mut step = self.next_step(&core, may_sleep);
            while let Step::Sleep = step {
                self.parker.park();
                step = self.next_step(&core, true);
            }
            match step {
                Step::Run(job) => job.run(&self.parker),
                Step::Leave => return,
                Step::Sleep | Step::Look => {}
            }
        }
    }

    /// Runs the oldest job, if there is one, and says whether there was. For a core that waits for something else.
    pub fn help(&self) -> bool {
        self.edit(|state| state.jobs.pop_front()).map(|job| job.run(&self.parker)).is_some()
    }

    /// Makes [`work`](Self::work) return on every core. Later jobs still run, on the core that submits them.
    pub fn close(&self) {
        self.state.with(|state| state.closed = true);
        while let Some(core) = self.state.with(|state| state.sleepers.pop()) {
            self.parker.unpark(&core);
        }
    }

    /// Queues the job that `make` returns and wakes a core for it, unless the queue is full.
    pub(crate) fn push(&self, make: impl FnOnce() -> Job<P::Core>) -> bool {
        let (pushed, sleeper) = self.edit(|state| {
            let pushed = !state.jobs.is_full() && state.jobs.push_back(make()).is_ok();
            (pushed, if pushed { state.sleepers.pop() } else { None })
        });
        // Outside the lock, since a host may give our processor to the core that we wake.
        if let Some(core) = sleeper {
            self.parker.unpark(&core);
        }
        pushed
    }

    /// Takes the newest job that `latch` counts.
    pub(crate) fn take_back(&self, latch: &Latch<P::Core>) -> Option<Job<P::Core>> {
        self.edit(|state| {
            let from_back = state.jobs.iter().rev().position(|job| job.belongs_to(latch))?;
            let last = state.jobs.len() - 1;
            (last - from_back..last).for_each(|place| state.jobs.swap(place, place + 1));
            state.jobs.pop_back()
        })
    }

    /// Finding no job and joining the sleepers are one locked step, so no submitter can slip between them.
    fn next_step(&self, core: &P::Core, may_sleep: bool) -> Step<P::Core> {
        self.edit(|state| {
            state.sleepers.retain(|sleeper| sleeper != core);
            match state.jobs.pop_front() {
                Some(job) => Step::Run(job),
                None if state.closed => Step::Leave,
                None if may_sleep && state.sleepers.push(core.clone()).is_ok() => Step::Sleep,
                None => Step::Look,
            }
        })
    }

    fn edit<R>(&self, action: impl FnOnce(&mut State<P::Core, N>) -> R) -> R {
        self.state.with(|state| {
            let result = action(state);
            self.has_jobs.store(!state.jobs.is_empty(), Relaxed);
            result
        })
    }
}
