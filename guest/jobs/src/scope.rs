//! Submitting jobs that borrow.
#![allow(unsafe_code)]

use core::cell::Cell;
use core::fmt;
use core::marker::PhantomData;

use crate::job::{Job, Latch, Task};
use crate::parker::Parker;
use crate::queue::{CAPACITY, Queue};

/// The queue had no room for a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Full;

impl fmt::Display for Full {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("the job queue is full")
    }
}

impl core::error::Error for Full {}

/// Submits jobs that may borrow anything that lives for `'env`. See [`Queue::scope`].
///
/// A task that would end before its job is refused:
///
/// ```compile_fail,E0597
/// let pool = smalti_jobs::ThreadPool::new(2).unwrap();
/// pool.queue().scope(|scope| {
///     let local = 1;
///     let task = move |_| assert_eq!(local, 1);
///     scope.submit(&task, 0);
/// });
/// ```
pub struct Scope<'env, P: Parker, const N: usize = CAPACITY> {
    queue: &'env Queue<P, N>,
    latch: Latch<P::Core>,
    /// Invariant, so that `'env` cannot shrink, and not `Sync`, so that only the owner submits.
    borrows: PhantomData<Cell<&'env ()>>,
}

impl<'env, P: Parker, const N: usize> Scope<'env, P, N> {
    /// Has some core call `task(index)`: this one, now, if the queue is full.
    pub fn submit(&self, task: &'env Task<'env>, index: usize) {
        if self.try_submit(task, index).is_err() {
            task(index);
        }
    }

    /// Has some core call `task(index)`, unless the queue is full.
    pub fn try_submit(&self, task: &'env Task<'env>, index: usize) -> Result<(), Full> {
        // SAFETY: the task outlives the scope. A scope is only ever lent, and `Queue::scope` waits for its latch,
        // in place, before it returns or unwinds.
        let make = || unsafe { Job::new(task, index, &self.latch) };
        self.queue.push(make).then_some(()).ok_or(Full)
    }

    /// Helps only with this scope's jobs: a stranger's job might wait and help in turn, with no bound on the stack.
    fn finish(&self) {
        while let Some(job) = self.queue.take_back(&self.latch) {
            job.run(self.queue.parker());
        }
        self.latch.wait(self.queue.parker());
    }
}

/// Finishes a scope that is being unwound.
struct Unwinding<'a, 'env, P: Parker, const N: usize>(&'a Scope<'env, P, N>);

impl<P: Parker, const N: usize> Drop for Unwinding<'_, '_, P, N> {
    fn drop(&mut self) {
        self.0.finish();
    }
}

impl<P: Parker, const N: usize> Queue<P, N> {
    /// Lets `body` submit jobs, and returns when all of them have ended.
    ///
    /// After `body`, this core runs whichever of the jobs no other core has started. Jobs may open scopes of their own.
    ///
    /// # Panics
    ///
    /// If a job panicked, once the others have ended.
    pub fn scope<'env, R>(&'env self, body: impl FnOnce(&Scope<'env, P, N>) -> R) -> R {
        let scope = Scope { queue: self, latch: Latch::new(self.parker().current()), borrows: PhantomData };
        let unwinding = Unwinding(&scope);
        let result = body(&scope);
        scope.finish();
        core::mem::forget(unwinding);
        assert!(!scope.latch.saw_panic(), "a job panicked");
        result
    }

    /// Calls `task(i)` for each `i` in `0..count`, on any cores, and returns when all calls have ended.
    ///
    /// Call 0 runs on this core.
    pub fn for_each(&self, count: usize, task: &Task<'_>) {
        match count {
            0 => {}
            1 => task(0),
            _ => self.scope(|scope| {
                (1..count).for_each(|index| scope.submit(task, index));
                task(0);
            }),
        }
    }
}
