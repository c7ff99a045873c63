//! Keeps the jobs of frames for a client.

use core::cell::RefCell;

use critical_section::Mutex;
use smalti_protocol::reply::Job;
use smalti_render::{Executor, JobRecord, Stage};

/// The stages of [`Job::STAGES`] that the service runs itself.
pub const PLAN: u32 = 0;
pub const PRESENT: u32 = 3;

/// An executor that notes each job while it has room.
pub struct Tracer<'a> {
    executor: &'a dyn Executor,
    is_tracing: bool,
    pub frame: u32,
    /// The room, and how many jobs there have been.
    jobs: Mutex<RefCell<(&'a mut [Job], usize)>>,
}

impl<'a> Tracer<'a> {
    pub fn new(executor: &'a dyn Executor, room: &'a mut [Job]) -> Self {
        Self { executor, is_tracing: !room.is_empty(), frame: 0, jobs: Mutex::new(RefCell::new((room, 0))) }
    }

    /// Notes work that the serving core did from `start_ns` until now, and returns now.
    pub fn lap(&self, stage: u32, start_ns: u64) -> u64 {
        let end_ns = self.now_ns();
        self.keep(Job { start_ns, end_ns, frame: self.frame, stage, index: 0, core: 0 });
        end_ns
    }

    /// How many jobs there were, kept or not.
    pub fn count(self) -> usize {
        self.jobs.into_inner().into_inner().1
    }

    fn keep(&self, job: Job) {
        if self.is_tracing {
            critical_section::with(|token| {
                let (room, count) = &mut *self.jobs.borrow_ref_mut(token);
                if let Some(place) = room.get_mut(*count) {
                    *place = job;
                }
                *count += 1;
            });
        }
    }
}

impl Executor for Tracer<'_> {
    fn workers(&self) -> usize {
        self.executor.workers()
    }

    fn run(&self, task: &(dyn Fn(usize) + Sync)) {
        self.executor.run(task);
    }

    fn now_ns(&self) -> u64 {
        self.executor.now_ns()
    }

    fn is_tracing(&self) -> bool {
        self.is_tracing
    }

    fn record(&self, JobRecord { stage, index, worker, start_ns, end_ns }: JobRecord) {
        let stage = match stage {
            Stage::Plan => PLAN,
            Stage::Geometry => 1,
            Stage::Tile => 2,
        };
        self.keep(Job { start_ns, end_ns, frame: self.frame, stage, index, core: worker });
    }
}
