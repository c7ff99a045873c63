//! The queue and the lock on real threads. The model checks are in `src/model.rs`.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use smalti_jobs::{CAPACITY, Full, Queue, ThreadPool, Threads};

/// How often each index was run.
struct Runs(Vec<AtomicUsize>);

impl Runs {
    fn new(jobs: usize) -> Self {
        Self((0..jobs).map(|_| AtomicUsize::new(0)).collect())
    }

    fn count(&self, index: usize) {
        self.0[index].fetch_add(1, Relaxed);
    }

    fn are_all(&self, times: usize) -> bool {
        self.0.iter().all(|runs| runs.load(Relaxed) == times)
    }
}

#[test]
fn takes_1024_jobs_refuses_the_next_and_is_reused_after_draining() {
    let queue: Queue<Threads> = Queue::new(Threads);
    let runs = Runs::new(1024);
    let task = |index| runs.count(index);
    for round in 1..=3 {
        queue.scope(|scope| {
            (0..1024).for_each(|index| scope.try_submit(&task, index).unwrap());
            assert_eq!(scope.try_submit(&task, 0), Err(Full));
            assert!(runs.are_all(round - 1));
            // Moves the ring's start, so that the next round wraps.
            assert!((0..100).all(|_| queue.help()));
        });
        assert!(runs.are_all(round));
        assert!(!queue.help());
    }
}

#[test]
fn a_submitter_works_past_a_queue_that_other_jobs_fill_or_half_fill() {
    for others in [CAPACITY, CAPACITY / 2] {
        let queue: Queue<Threads> = Queue::new(Threads);
        let (theirs, ours) = (Runs::new(others), Runs::new(2 * CAPACITY));
        let their_task = |index| theirs.count(index);
        queue.scope(|scope| {
            (0..others).for_each(|index| scope.submit(&their_task, index));
            queue.for_each(2 * CAPACITY, &|index| ours.count(index));
            assert!(ours.are_all(1));
            assert_eq!(queue.waiting_jobs(), others);
        });
        assert!(theirs.are_all(1));
    }
}

#[test]
fn many_submitters_share_one_pool_with_nested_jobs() {
    let pool = ThreadPool::new(4).unwrap();
    let runs = Runs::new(1500 * 3);
    let inner = |outer: usize| pool.queue().for_each(3, &|index| runs.count(outer * 3 + index));
    thread::scope(|threads| (0..3).for_each(|_| _ = threads.spawn(|| pool.queue().for_each(1500, &inner))));
    assert!(runs.are_all(3));
}

#[test]
fn idle_cores_sleep_and_all_wake_for_work() {
    let pool = ThreadPool::new(5).unwrap();
    let everyone = Barrier::new(pool.cores());
    for _ in 0..5 {
        let start = Instant::now();
        while pool.queue().sleeping_cores() < 4 {
            assert!(start.elapsed() < Duration::from_secs(60), "idle cores never slept");
            thread::sleep(Duration::from_millis(1));
        }
        pool.queue().for_each(pool.cores(), &|_| _ = everyone.wait());
    }
}

#[test]
fn a_panic_in_a_job_reaches_the_submitter_and_the_pool_goes_on() {
    let pool = ThreadPool::new(2).unwrap();
    let both = Barrier::new(2);
    for failing in [1, 0, 1] {
        let runs = Runs::new(2);
        let task = |index| {
            both.wait();
            runs.count(index);
            assert_ne!(index, failing);
        };
        assert!(catch_unwind(AssertUnwindSafe(|| pool.queue().for_each(2, &task))).is_err());
        assert!(runs.are_all(1));
    }
}

#[test]
fn the_critical_section_excludes_other_threads_and_nests() {
    let pool = ThreadPool::new(4).unwrap();
    let total = critical_section::Mutex::new(Cell::new(0));
    pool.queue().for_each(40_000, &|_| {
        critical_section::with(|outer| {
            let before = critical_section::with(|inner| total.borrow(inner).get());
            total.borrow(outer).set(before + 1);
        });
    });
    assert_eq!(total.into_inner().get(), 40_000);
}
