//! Lends the job queue's cores to the renderer.

use smalti_jobs::{Parker, Queue};
use smalti_render::Executor;

/// An [`Executor`] whose tasks are jobs on a queue.
pub struct Cores<'q, P: Parker> {
    queue: &'q Queue<P>,
    count: usize,
    clock: fn() -> u64,
}

impl<'q, P: Parker> Cores<'q, P> {
    /// `count` is the number of cores that work on `queue`, the submitter included. `clock` gives nanoseconds.
    pub const fn new(queue: &'q Queue<P>, count: usize, clock: fn() -> u64) -> Self {
        Self { queue, count, clock }
    }
}

impl<P: Parker> Executor for Cores<'_, P> {
    fn workers(&self) -> usize {
        self.count
    }

    fn run(&self, task: &(dyn Fn(usize) + Sync)) {
        self.queue.for_each(self.count, task);
    }

    fn now_ns(&self) -> u64 {
        (self.clock)()
    }
}
