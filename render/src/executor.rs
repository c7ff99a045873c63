//! How the renderer borrows cores: it never starts a thread of its own.

/// Held for a few instructions at a time. The renderer asks for no `critical-section` implementation.
pub(crate) type SpinMutex<T> = spin::mutex::SpinMutex<T>;

/// Runs work on whatever cores the caller has.
pub trait Executor: Sync {
    /// How many tasks can run at once; at least 1.
    fn workers(&self) -> usize;

    /// Calls `task(i)` once for each `i` in `0..self.workers()` and returns when all calls have ended.
    ///
    /// The calls may run on any cores, in any order, or one after another: no task waits for another.
    fn run(&self, task: &(dyn Fn(usize) + Sync));

    /// A monotonic clock in nanoseconds, for [`Stats`](crate::Stats). Without one, all times are zero.
    fn now_ns(&self) -> u64 {
        0
    }

    /// Whether [`record`](Self::record) wants to hear of each job. Asked once a frame.
    fn is_tracing(&self) -> bool {
        false
    }

    /// Told of each finished job while tracing, on the core that ran it.
    fn record(&self, _job: JobRecord) {}
}

/// The part of a frame that a job belongs to. All jobs of one stage end before the next stage starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Ordering the draws: the only work that one core does alone.
    Plan,
    /// Culling, transforming, clipping and binning a batch of clusters.
    Geometry,
    /// Drawing one tile.
    Tile,
}

/// One finished job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobRecord {
    /// The kind of job.
    pub stage: Stage,
    /// The batch's number, or the tile's number in rows from the top left of the picture.
    pub index: u32,
    /// The argument of the task that ran it.
    pub worker: u32,
    /// When it began, by [`Executor::now_ns`].
    pub start_ns: u64,
    /// When it ended.
    pub end_ns: u64,
}

/// Runs everything on the calling core.
#[derive(Clone, Copy, Debug, Default)]
pub struct Serial;

impl Executor for Serial {
    fn workers(&self) -> usize {
        1
    }

    fn run(&self, task: &(dyn Fn(usize) + Sync)) {
        task(0);
    }
}

/// Runs `job` on each item, spread over the cores. The items may be exclusive borrows.
///
/// ```
/// let mut numbers = [1, 2, 3];
/// smalti_render::for_each(&smalti_render::Serial, numbers.iter_mut(), |number| *number *= 2);
/// assert_eq!(numbers, [2, 4, 6]);
/// ```
pub fn for_each<I: Iterator + Send>(cores: &dyn Executor, items: I, job: impl Fn(I::Item) + Sync) {
    let items = SpinMutex::new(items);
    cores.run(&|_| {
        while let Some(item) = next_of(&items) {
            job(item);
        }
    });
}

/// Holds the lock only while it takes the item.
#[inline(always)]
pub(crate) fn next_of<I: Iterator>(items: &SpinMutex<I>) -> Option<I::Item> {
    items.lock().next()
}
