//! Sharing a workspace out between canvases, the workers' lists and the pool.

use super::batch::Batch;
use super::bins::{Bin, Pool};
use super::canvas::{Canvas, block_size};
use super::plan::Planned;
use super::small::SmallTriangles;
use super::stamp::{Stamp, most_stamps};
use crate::mesh::MAX_CLUSTER_VERTICES;
use crate::{Backend, Samples};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
const SORTING_BYTES: usize = 16 * KIB;

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// How many of the executor's workers there is room for.
    pub(super) workers: usize,
    /// Whether each has more than the least working space.
    pub(super) is_roomy: bool,
    /// Each one's capacity for stamps that wait to be shaded.
    pub(super) stamps: usize,
    /// Each one's own room for sorting.
    pub(super) sorting_bytes: usize,
    /// How many tiles can be kept from one pass to the next; at least `workers`.
    pub(super) kept_tiles: usize,
    /// The most tiles that one pass bins for.
    pub(super) binned_tiles: usize,
}

fn stamps(backend: Backend, is_roomy: bool) -> usize {
    if is_roomy { 12 * KIB } else { 2 * most_stamps(block_size(backend)) }
}

/// What each worker needs outside the pool.
fn worker_bytes(backend: Backend, samples: Samples, is_roomy: bool) -> usize {
    let settled = most_stamps(block_size(backend)) * size_of::<u64>();
    let comforts = usize::from(is_roomy) * (size_of::<SmallTriangles>() + SORTING_BYTES);
    samples.count() * size_of::<Canvas>()
        + stamps(backend, is_roomy) * size_of::<Stamp>()
        + size_of::<Batch>()
        + settled
        + comforts
        + KIB / 2
}

impl Budget {
    pub(super) fn new(bytes: usize, backend: Backend, samples: Samples, workers: usize, tiles: usize) -> Self {
        let workers = workers.min(bytes / (3 * worker_bytes(backend, samples, false))).max(1);
        let is_roomy = bytes >= 4 * workers * worker_bytes(backend, samples, true);
        let kept_tiles = (bytes / 3 / (samples.count() * size_of::<Canvas>())).min(tiles).max(workers);
        Self {
            workers,
            is_roomy,
            stamps: stamps(backend, is_roomy),
            sorting_bytes: usize::from(is_roomy) * SORTING_BYTES,
            kept_tiles,
            binned_tiles: (bytes / 16 / (workers * size_of::<Bin<'_>>())).max(1),
        }
    }

    /// Enough for one worker to bin the largest cluster, with so many attributes, into one tile.
    pub fn minimum(backend: Backend, samples: Samples, draws: usize, attributes: usize) -> usize {
        let cluster = (MAX_CLUSTER_VERTICES + 16) * 4 * (3 + 2 * attributes);
        let pool = cluster + cluster / 4 + Pool::LEAST_BESIDES_VERTICES;
        draws.saturating_mul(size_of::<Planned>()).saturating_add(worker_bytes(backend, samples, false) + pool)
    }

    pub fn recommended(pixels: u64, samples: Samples, workers: usize, triangles: u64, draws: usize) -> usize {
        let pool = (MIB as u64 + pixels / 2 + triangles.saturating_mul(64) + draws as u64 * 256).min(256 * MIB as u64)
            as usize;
        let each_worker = 4 * worker_bytes(Backend::SCALAR, samples, true);
        draws.saturating_mul(size_of::<Planned>()).saturating_add(workers * each_worker + pool / 2 * 3)
    }
}
