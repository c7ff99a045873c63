//! A fixed-capacity job queue for many cores, with no heap.
//!
//! Jobs borrow from whoever submits them. A submitter that meets a full queue does the work itself, one that waits
//! helps with its jobs, and a core with nothing to do sleeps until it is woken.
//!
//! ```
//! use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
//!
//! let pool = smalti_jobs::ThreadPool::new(4)?;
//! let sum = AtomicUsize::new(0);
//! pool.queue().for_each(100, &|index| {
//!     sum.fetch_add(index, Relaxed);
//! });
//! assert_eq!(sum.into_inner(), 4950);
//! # std::io::Result::Ok(())
//! ```
//!
//! A kernel supplies two things: a [`Parker`], which says how its cores sleep and wake, and a critical section that
//! holds across cores, which [`install_critical_section!`] makes from a [`Cpu`]. It puts a [`Queue`] in a static and
//! has each core but the first call [`Queue::work`]. The `std` feature supplies both for threads.

#![no_std]
#![warn(missing_docs)]

#[cfg(any(test, feature = "std"))]
extern crate std;

mod job;
mod lock;
#[cfg(test)]
mod model;
mod parker;
mod queue;
mod scope;
mod sync;
#[cfg(all(feature = "std", not(test)))]
mod threads;

#[doc(hidden)]
pub use critical_section;
pub use job::Task;
pub use lock::{CoreLock, Cpu};
pub use parker::Parker;
pub use queue::{CAPACITY, MAX_SLEEPERS, Queue};
pub use scope::{Full, Scope};
#[cfg(all(feature = "std", not(test)))]
pub use threads::{Sleeper, ThreadPool, Threads};
