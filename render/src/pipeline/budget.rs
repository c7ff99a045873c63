//! Sharing a workspace out between canvases, the workers' lists and the pool.

use super::bins::{Bin, Pool};
use super::canvas::{Canvas, block_size};
use super::plan::Planned;
use super::raster::{Piece, Stamp, most_stamps};
use crate::mesh::MAX_CLUSTER_VERTICES;
use crate::{Backend, Samples};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// How many of the executor's workers there is room for.
    pub(super) workers: usize,
    /// Each worker's capacity for triangles that wait to be shaded, and for their pixels.
    pub(super) pieces: usize,
    pub(super) stamps: usize,
    /// How many tiles can be kept from one pass to the next; at least `workers`.
    pub(super) kept_tiles: usize,
    /// The most tiles that one pass bins for.
    pub(super) binned_tiles: usize,
}

/// Pieces and stamps.
fn list_lengths(backend: Backend, is_roomy: bool) -> (usize, usize) {
    let one_triangle = most_stamps(block_size(backend));
    if is_roomy { (1024, 4096) } else { (16, one_triangle + 64) }
}

/// What each worker needs outside the pool.
fn worker_bytes(backend: Backend, samples: Samples, is_roomy: bool) -> usize {
    let (pieces, stamps) = list_lengths(backend, is_roomy);
    let settled = most_stamps(block_size(backend)) * size_of::<u64>();
    samples.count() * size_of::<Canvas>()
        + pieces * size_of::<Piece>()
        + stamps * size_of::<Stamp>()
        + settled
        + KIB / 2
}

impl Budget {
    pub(super) fn new(bytes: usize, backend: Backend, samples: Samples, workers: usize, tiles: usize) -> Self {
        let workers = workers.min(bytes / (3 * worker_bytes(backend, samples, false))).max(1);
        let (pieces, stamps) = list_lengths(backend, bytes >= 4 * workers * worker_bytes(backend, samples, true));
        let kept_tiles = (bytes / 3 / (samples.count() * size_of::<Canvas>())).min(tiles).max(workers);
        Self {
            workers,
            pieces,
            stamps,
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
