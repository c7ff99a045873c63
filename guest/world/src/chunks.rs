//! Decides which chunks are in view, and meshes those that need it as jobs.

use bytemuck::{Pod, Zeroable};
use glam::IVec3;
use smalti_render::{Executor, Mesh, for_each};
use spin::mutex::SpinMutex;

use crate::grid::{CHUNK, Grid, HEIGHT, cells_between};
use crate::mesher::{MOST_FACES, Outline, Triangles};
use crate::pool::Pool;
use crate::textures::Pattern;

/// How far the player sees, in blocks.
pub const VIEW_DISTANCE: i32 = 64;

/// No more chunks than this are in view.
pub(crate) const MOST_NEARBY: usize = ((2 * VIEW_DISTANCE / CHUNK + 2).pow(2) * (HEIGHT / CHUNK)) as usize;
/// Room for the largest chunk's meshes: a face takes about 31 words.
pub(crate) const MESH_WORDS: usize = 36 * MOST_FACES;

/// Chunks, nearest first.
pub(crate) type ChunkList = heapless::Vec<Nearby, MOST_NEARBY>;

/// A chunk in view: the square of its distance in the upper half, and its offset from the eye's chunk in the lower.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Nearby(u32);

impl Nearby {
    const BIAS: IVec3 = IVec3::splat(16);

    fn new(chunk: IVec3, eye: IVec3) -> Option<Self> {
        let (squared, offset) = (distance_squared(chunk, eye), chunk - chunk_of(eye) + Self::BIAS);
        (squared < VIEW_DISTANCE.pow(2))
            .then_some(Self((squared << 16 | offset.y << 10 | offset.z << 5 | offset.x) as u32))
    }

    pub fn chunk(self, eye: IVec3) -> IVec3 {
        let bits = self.0 as i32;
        (IVec3::new(bits, bits >> 10, bits >> 5) & 31) - Self::BIAS + chunk_of(eye)
    }
}

/// The square of the gap between a chunk and a cell, in blocks. Beyond the view it stops growing.
pub(crate) fn distance_squared(chunk: IVec3, cell: IVec3) -> i32 {
    let gap = (chunk * CHUNK - cell - 1).max(cell - (chunk + 1) * CHUNK);
    gap.clamp(IVec3::ZERO, IVec3::splat(VIEW_DISTANCE)).length_squared()
}

/// The chunk that holds `cell`.
pub(crate) fn chunk_of(cell: IVec3) -> IVec3 {
    cell >> CHUNK.ilog2()
}

/// What one core needs to mesh a chunk.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Workbench {
    outline: Outline,
    triangles: Triangles,
    meshes: [u32; MESH_WORDS],
}

impl Workbench {
    /// The chunk's meshes, each after a word for its texture and one for its length.
    fn mesh(&mut self, grid: &Grid, chunk: IVec3) -> &[u32] {
        let (origin, mut end) = (chunk * CHUNK, 0);
        self.outline.trace(grid, origin);
        for pattern in Pattern::ALL {
            let Some(source) = self.triangles.cut(grid, origin, &self.outline, pattern) else { continue };
            let (header, room) = self.meshes[end..].split_at_mut(2);
            let length = source.prepare(room, &mut []).expect("a workbench holds any chunk").words().len();
            header.copy_from_slice(&[pattern as u32, length as u32]);
            end += 2 + length;
        }
        &self.meshes[..end]
    }
}

/// The meshes of one chunk, with their textures.
pub(crate) fn parts(mut words: &[u32]) -> impl Iterator<Item = (Pattern, Mesh<'_>)> {
    core::iter::from_fn(move || {
        let (&[pattern, length], rest) = words.split_first_chunk()?;
        let mesh;
        (mesh, words) = rest.split_at(length as usize);
        Some((Pattern::ALL[pattern as usize], Mesh::from_words(mesh).ok()?))
    })
}

/// Brings the meshes round `eye` up to date, and lists their chunks.
///
/// If the pool cannot hold them all, the list ends where the room does, whichever core finished first.
pub(crate) fn update(
    grid: &Grid,
    pool: &mut Pool,
    benches: &mut [Workbench],
    eye: IVec3,
    executor: &dyn Executor,
) -> ChunkList {
    let (low, high) =
        (chunk_of(eye - VIEW_DISTANCE).with_y(0), chunk_of(eye + VIEW_DISTANCE).with_y(HEIGHT / CHUNK - 1));
    let mut nearby: ChunkList = cells_between(low, high).filter_map(|chunk| Nearby::new(chunk, eye)).collect();
    nearby.sort_unstable();
    let rank = |chunk| Nearby::new(chunk, eye).map_or(u32::MAX, |nearby| nearby.0);

    // A round that finds the pool too small at least learns every size, so that the next asks only for what fits.
    loop {
        let mut room = Some(pool.capacity());
        nearby.retain(|near| {
            room = room.and_then(|room| room.checked_sub(pool.words_needed(near.chunk(eye))));
            room.is_some()
        });
        let missing: ChunkList = nearby.iter().copied().filter(|near| pool.get(near.chunk(eye)).is_none()).collect();
        if missing.is_empty() {
            return nearby;
        }

        let (missing, pool) = (SpinMutex::<_>::new(missing.iter()), SpinMutex::<_>::new(&mut *pool));
        let next = || missing.lock().next().map(|near| near.chunk(eye));
        for_each(executor, benches.iter_mut(), |bench| {
            while let Some(chunk) = next() {
                let meshes = bench.mesh(grid, chunk);
                pool.lock().insert(chunk, meshes, &rank);
            }
        });
    }
}
