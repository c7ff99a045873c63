//! The world as a whole: its memory, its player and its edits.

use glam::{IVec3, Vec3};
use smalti_render::{Arena, Executor, Frame};

use crate::chunks::{self, Workbench, chunk_of};
use crate::grid::{COLUMNS, Column};
use crate::pool::{CHUNKS, Entry, Pool};
use crate::scenery::{self, Scenery};
use crate::{Aabb, Block, Controls, Grid, HEIGHT, MeshStats, Player, SEA_LEVEL, WIDTH, terrain};

/// The memory lent to [`World::new`] is below [`World::MINIMUM_BYTES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the world needs {} bytes and has {capacity}", World::MINIMUM_BYTES)]
pub struct TooLittleMemory {
    /// What was lent, in bytes.
    pub capacity: usize,
}

/// Beyond this distance from the origin the player moves back by whole worlds, so that floats stay precise.
const FARTHEST: f32 = 8.0 * WIDTH as f32;

/// Blocks, their meshes, and a player among them.
pub struct World<'m> {
    /// Whose eyes the world is seen through.
    pub player: Player,
    grid: Grid<'m>,
    pool: Pool<'m>,
    benches: &'m mut [Workbench],
    scenery: Scenery<'m>,
}

impl<'m> World<'m> {
    /// The seed of the world that Smalti shows.
    pub const DEFAULT_SEED: u32 = 1;
    /// Enough for one core to mesh, and a pool that holds the largest chunk. It may cut the view short.
    pub const MINIMUM_BYTES: usize = Self::FIXED_BYTES + size_of::<Workbench>() + 4 * chunks::MESH_WORDS;
    /// Enough for a pool that holds a whole view.
    pub const COMFORTABLE_BYTES: usize = 20 << 20;
    /// Enough for several cores to mesh, and a pool that holds several views.
    pub const RECOMMENDED_BYTES: usize = 48 << 20;

    const FIXED_BYTES: usize =
        align_of::<Column>() + COLUMNS * (size_of::<Column>() + 1) + CHUNKS * size_of::<Entry>() + scenery::BYTES;

    /// Makes the world of `seed` in `memory`, whatever that holds.
    pub fn new(memory: &'m mut [u8], seed: u32, executor: &dyn Executor) -> Result<Self, TooLittleMemory> {
        let capacity = memory.len();
        Self::build(memory, seed, executor).ok_or(TooLittleMemory { capacity })
    }

    fn build(memory: &'m mut [u8], seed: u32, executor: &dyn Executor) -> Option<Self> {
        // Up to a third of the spare memory goes to letting more cores mesh at once, and the rest to the pool.
        let more_benches = memory.len().checked_sub(Self::MINIMUM_BYTES)? / 3 / size_of::<Workbench>();
        let arena = &mut Arena::new(memory);
        let mut grid = Grid { columns: &mut arena.plain(1)?[0], shadows: &mut arena.plain(1)?[0] };
        let (entries, scenery) = (&mut arena.plain(1)?[0], Scenery::new(arena)?);
        let benches = arena.plain(executor.workers().min(1 + more_benches))?;
        let pool = Pool::new(entries, arena.plain((arena.remaining() / 4).min(u32::MAX as usize))?);

        terrain::generate(&mut grid, seed, executor);
        let [x, z] = terrain::START;
        let mut player = Player::at(IVec3::new(x, grid.top(x, z), z).as_vec3() + Vec3::new(0.5, 0.0, 0.5));
        player.pitch = -0.1;
        Some(Self { player, grid, pool, benches, scenery })
    }

    /// The blocks.
    pub fn grid(&self) -> &Grid<'m> {
        &self.grid
    }

    /// What the mesher and its pool have done so far.
    pub fn mesh_stats(&self) -> MeshStats {
        self.pool.stats
    }

    /// Moves the player for `seconds`.
    pub fn step(&mut self, controls: Controls, seconds: f32) {
        self.player.step(&self.grid, controls, seconds);
        for axis in [0, 2] {
            self.player.position[axis] %= FARTHEST;
        }
    }

    /// Puts `block` in `cell`, and says whether that changed anything. Nothing changes outside the world's height.
    pub fn set_block(&mut self, cell: IVec3, block: Block) -> bool {
        let changes = (0..HEIGHT).contains(&cell.y) && self.grid.block(cell) != block;
        if changes {
            self.grid.set(cell, block, |changed| self.pool.invalidate(chunk_of(changed)));
        }
        changes
    }

    /// Removes the block that the player looks at, if any. Water beside or above it takes its place.
    pub fn break_block(&mut self) -> bool {
        let Some((cell, _)) = self.player.target(&self.grid) else { return false };
        let sides = [IVec3::X, IVec3::NEG_X, IVec3::Z, IVec3::NEG_Z, IVec3::Y];
        let floods = cell.y < SEA_LEVEL && sides.iter().any(|&side| self.grid.block(cell + side) == Block::Water);
        // The lowest layer stays, as there is nothing to see below it.
        cell.y > 0 && self.set_block(cell, if floods { Block::Water } else { Block::Air })
    }

    /// Puts `block` on the face that the player looks at, unless the player is in the way.
    pub fn place_block(&mut self, block: Block) -> bool {
        let Some((cell, hit)) = self.player.target(&self.grid) else { return false };
        let cell = cell + hit.normal;
        !self.player.body().overlaps(Aabb::of_cell(cell)) && self.set_block(cell, block)
    }

    /// Meshes the chunks in view that need it, as jobs, and lends what the player sees to `draw`.
    pub fn frame<R>(&mut self, executor: &dyn Executor, draw: impl FnOnce(&Frame) -> R) -> R {
        self.frame_with_stats(executor, |frame, _| draw(frame))
    }

    /// The same, for a renderer that keeps copies of meshes and so must know when they have moved.
    pub fn frame_with_stats<R>(&mut self, executor: &dyn Executor, draw: impl FnOnce(&Frame, MeshStats) -> R) -> R {
        let eye = self.player.eye().floor().as_ivec3();
        let nearby = chunks::update(&self.grid, &mut self.pool, self.benches, eye, executor);
        let chunks = nearby.iter().map(|near| near.chunk(eye));
        let meshes = chunks.filter_map(|chunk| Some((chunk, self.pool.get(chunk)?)));
        self.scenery.compose(&self.player, &self.grid, meshes, |frame| draw(frame, self.pool.stats))
    }
}
