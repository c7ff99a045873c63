//! Host threads as cores, on the same queue and lock that a kernel uses.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle, Thread};
use std::vec::Vec;
use std::{format, io};

use crate::{Cpu, Parker, Queue};

/// Spins before each offer of the processor to another thread: about a microsecond's worth.
const SPINS_PER_YIELD: u32 = 64;
/// Spins before sleeping: about 0.5 ms, which outlasts a stage's last job. A sleeper can miss the whole next stage.
const SPINS_BEFORE_SLEEP: u32 = 320 * SPINS_PER_YIELD;

/// The [`Parker`] for threads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Threads;

/// A thread to wake.
#[derive(Clone, Debug)]
pub struct Sleeper(Thread);

impl PartialEq for Sleeper {
    fn eq(&self, other: &Self) -> bool {
        self.0.id() == other.0.id()
    }
}

impl Parker for Threads {
    type Core = Sleeper;

    fn current(&self) -> Sleeper {
        Sleeper(thread::current())
    }

    fn park(&self) {
        thread::park();
    }

    fn unpark(&self, core: &Sleeper) {
        core.0.unpark();
    }

    fn spin(&self, round: u32) -> bool {
        Self::relax(round);
        round < SPINS_BEFORE_SLEEP
    }
}

#[allow(unsafe_code)]
// SAFETY: each live thread has its own `MARK`, and no object lies at the last address.
unsafe impl Cpu for Threads {
    fn id() -> usize {
        std::thread_local!(static MARK: u8 = const { 0 });
        MARK.with(|mark| core::ptr::from_ref(mark).addr())
    }

    fn relax(round: u32) {
        // The thread that we wait for may need this very processor.
        if round % SPINS_PER_YIELD == SPINS_PER_YIELD - 1 { thread::yield_now() } else { core::hint::spin_loop() }
    }
}

crate::install_critical_section!(Threads);

/// A [`Queue`] and the threads that work on it. Dropping the pool ends them.
pub struct ThreadPool {
    queue: Arc<Queue<Threads>>,
    threads: Vec<JoinHandle<()>>,
}

impl ThreadPool {
    /// Starts `cores - 1` threads, since the thread that submits jobs is a core too.
    pub fn new(cores: usize) -> io::Result<Self> {
        let mut pool = Self { queue: Arc::new(Queue::new(Threads)), threads: Vec::new() };
        for core in 1..cores {
            let queue = Arc::clone(&pool.queue);
            // A job's panic reaches its submitter, and the thread goes back to work.
            let work = move || while catch_unwind(AssertUnwindSafe(|| queue.work())).is_err() {};
            pool.threads.push(thread::Builder::new().name(format!("core {core}")).spawn(work)?);
        }
        Ok(pool)
    }

    /// The pool's threads and the one that submits.
    pub fn cores(&self) -> usize {
        self.threads.len() + 1
    }

    /// Where to submit jobs.
    pub fn queue(&self) -> &Queue<Threads> {
        &self.queue
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        self.queue.close();
        for thread in self.threads.drain(..) {
            thread.join().ok();
        }
    }
}
