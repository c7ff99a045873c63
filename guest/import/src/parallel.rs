//! Spreading loading over the host's cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Maps every item on all cores. The results keep the items' order.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let drain = || {
        let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < items.len());
        std::iter::from_fn(claim).map(|index| (index, work(&items[index]))).collect::<Vec<_>>()
    };
    let threads = if items.len() < 2 { 1 } else { thread::available_parallelism().map_or(1, usize::from) };
    let mut results = thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads.min(items.len())).map(|_| scope.spawn(drain)).collect();
        let mut results = drain();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
