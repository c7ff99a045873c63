//! Dealing numbered jobs out so that each worker gets neighbouring ones, and much the same ones in every frame.
//!
//! With one counter for all, the counter and most of the picture would move between the cores' caches all the time.

use core::ops::Range;

use crate::executor::{SpinMutex, next_of};

/// The jobs that one worker has left, in a cache line of their own.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct Share(SpinMutex<Range<usize>>);

/// Gives out each number below a count once.
pub(super) struct Dealer<'a>(&'a [Share]);

impl<'a> Dealer<'a> {
    /// There is one share for each worker.
    pub fn new(shares: &'a mut [Share], count: usize) -> Self {
        let workers = shares.len();
        for (worker, share) in shares.iter_mut().enumerate() {
            *share.0.get_mut() = count * worker / workers..count * (worker + 1) / workers;
        }
        Self(shares)
    }

    /// A worker whose own share is done takes the far half of another's, so none is left while one worker runs.
    pub fn next(&self, worker: usize) -> Option<usize> {
        let own = &self.0[worker].0;
        next_of(own).or_else(|| {
            let mut taken = (1..self.0.len()).find_map(|step| {
                let mut other = self.0[(worker + step) % self.0.len()].0.lock();
                let half = other.start + other.len() / 2..other.end;
                other.end = half.start;
                Some(half).filter(|half| !half.is_empty())
            })?;
            let first = taken.next();
            *own.lock() = taken;
            first
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_number_comes_once_whichever_workers_ask() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (workers, count) = (rng.usize(1..=8), rng.usize(..60));
            let (mut shares, mut dealt) = (<[Share; 8]>::default(), [0; 60]);
            let (dealer, asking) = (Dealer::new(&mut shares[..workers], count), rng.usize(1..=workers));
            while let Some(number) = dealer.next(rng.usize(..asking)) {
                dealt[number] += 1;
            }
            assert!(dealt[..count].iter().all(|&times| times == 1) && dealt[count..].iter().all(|&times| times == 0));
        }
    }
}
