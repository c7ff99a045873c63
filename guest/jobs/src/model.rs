//! Model checks: loom runs these under every interleaving and memory ordering, up to a bound on preemptions.
//!
//! Cores here never spin and never wake by chance, so a lost wake-up is a deadlock, which loom reports.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::vec::Vec;

use loom::cell::UnsafeCell;
use loom::sync::{Condvar, Mutex};
use loom::thread;

use crate::{CoreLock, Cpu, Parker, Queue};

loom::thread_local!(static CORE: core::cell::Cell<usize> = core::cell::Cell::new(0));

/// A flag that one core sleeps on.
#[derive(Default)]
struct Signal(Mutex<bool>, Condvar);

impl Signal {
    fn raise(&self) {
        *self.0.lock().unwrap() = true;
        self.1.notify_one();
    }

    fn take(&self) {
        let mut raised = self.0.lock().unwrap();
        while !core::mem::take(&mut *raised) {
            raised = self.1.wait(raised).unwrap();
        }
    }
}

#[derive(Default)]
struct Cores([Signal; 3]);

impl Parker for Cores {
    type Core = usize;

    fn current(&self) -> usize {
        Self::id()
    }

    fn park(&self) {
        self.0[Self::id()].take();
    }

    fn unpark(&self, core: &usize) {
        self.0[*core].raise();
    }

    fn spin(&self, _round: u32) -> bool {
        false
    }
}

// SAFETY: `start_core` gives each thread its own number.
unsafe impl Cpu for Cores {
    fn id() -> usize {
        CORE.with(core::cell::Cell::get)
    }

    fn relax(_round: u32) {
        thread::yield_now();
    }
}

/// A counter with no synchronisation of its own: loom fails any use that the code under test does not order.
#[derive(Default)]
struct Plain(UnsafeCell<usize>);

// SAFETY: loom checks each access for a race before it happens.
unsafe impl Sync for Plain {}

impl Plain {
    fn add(&self, amount: usize) -> usize {
        // SAFETY: as for `Sync`.
        self.0.with_mut(|count| unsafe {
            *count += amount;
            *count
        })
    }
}

fn start_core(core: usize, body: impl FnOnce() + 'static) -> thread::JoinHandle<()> {
    thread::spawn(move || {
        CORE.with(|id| id.set(core));
        body();
    })
}

fn explore(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(preemptions);
    builder.check(model);
}

/// Explores `submit` on core 0 while `workers` other cores work on a queue of `N` entries.
fn with_workers<const N: usize>(workers: usize, preemptions: usize, submit: fn(&Queue<Cores, N>)) {
    explore(preemptions, move || {
        let queue = Arc::new(Queue::new(Cores::default()));
        let start = |core| {
            let queue = Arc::clone(&queue);
            start_core(core, move || queue.work())
        };
        let cores: Vec<_> = (1..=workers).map(start).collect();
        submit(&queue);
        queue.close();
        cores.into_iter().for_each(|core| core.join().unwrap());
    });
}

fn assert_each_runs_once<const N: usize>(queue: &Queue<Cores, N>, jobs: usize) {
    let runs: Vec<Plain> = (0..jobs).map(|_| Plain::default()).collect();
    queue.for_each(jobs, &|index| _ = runs[index].add(1));
    assert!(runs.iter().all(|count| count.add(0) == 1));
}

#[test]
fn no_job_is_lost_or_doubled() {
    with_workers::<4>(2, 2, |queue| assert_each_runs_once(queue, 3));
}

#[test]
fn no_job_is_lost_or_doubled_when_the_queue_overflows() {
    with_workers::<1>(1, 4, |queue| assert_each_runs_once(queue, 4));
}

#[test]
fn a_stale_wake_up_does_not_confuse_the_next_scope() {
    with_workers::<2>(1, 4, |queue| (0..2).for_each(|_| assert_each_runs_once(queue, 2)));
}

#[test]
fn jobs_may_submit_jobs() {
    with_workers::<2>(1, 3, |queue| queue.for_each(2, &|_| assert_each_runs_once(queue, 2)));
}

#[test]
fn every_job_wakes_a_core() {
    // The submitter never helps, and the first job cannot end before the second: all three cores must be awake.
    with_workers::<2>(2, 2, |queue| {
        let (second_ran, first_ran) = (Signal::default(), Signal::default());
        let task = |index| {
            if index == 0 {
                second_ran.take();
                first_ran.raise();
            } else {
                second_ran.raise();
            }
        };
        queue.scope(|scope| {
            (0..2).for_each(|index| scope.submit(&task, index));
            first_ran.take();
        });
    });
}

#[test]
fn the_lock_admits_one_core_and_nests() {
    fn count_under_lock((lock, count): &(CoreLock, Plain)) {
        lock.acquire::<Cores>();
        lock.acquire::<Cores>();
        // SAFETY: acquired twice above.
        unsafe { lock.release::<Cores>() };
        count.add(1);
        // SAFETY: still held once.
        unsafe { lock.release::<Cores>() };
    }

    explore(4, || {
        let shared = Arc::new((CoreLock::new(), Plain::default()));
        let theirs = Arc::clone(&shared);
        let other = start_core(1, move || count_under_lock(&theirs));
        count_under_lock(&shared);
        other.join().unwrap();
        assert_eq!(shared.1.add(0), 2);
    });
}
