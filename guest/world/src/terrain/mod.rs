//! Makes the world from a seed, in integers and on all cores.

mod landmarks;
mod relief;
mod trees;

use glam::IVec3;
use smalti_render::{Executor, for_each};

use crate::Block;
use crate::grid::{COLUMNS, Column, Grid, HEIGHT, SEA_LEVEL, WIDTH, column_index, trace_sunbeam};
use crate::noise::noise;

/// Overwrites all of `grid`.
pub(crate) fn generate(grid: &mut Grid, seed: u32, executor: &dyn Executor) {
    // The shadows come last, so until then their memory holds the heights.
    fill(executor, grid.shadows, |x, z, height| *height = relief::height(seed, x, z) as u8);
    let heights = &*grid.shadows;
    fill(executor, grid.columns, |x, z, column| *column = ground(seed, heights, x, z));

    landmarks::build(grid);
    trees::plant(grid, seed);

    let columns = &*grid.columns;
    fill(executor, grid.shadows, |x, z, shadow| *shadow = trace_sunbeam(columns, IVec3::new(x, 0, z)));
}

/// Visits each entry of a map of the world, with one job a row.
fn fill<T: Send>(executor: &dyn Executor, map: &mut [T; COLUMNS], visit: impl Fn(i32, i32, &mut T) + Sync) {
    for_each(executor, map.chunks_mut(WIDTH as usize).zip(0..), |(row, z)| {
        row.iter_mut().zip(0..).for_each(|(entry, x)| visit(x, z, entry));
    });
}

fn ground(seed: u32, heights: &[u8; COLUMNS], x: i32, z: i32) -> Column {
    let height_at = |dx, dz| i32::from(heights[column_index(x + dx, z + dz)]);
    let height = height_at(0, 0);
    let slope = (height_at(1, 0) - height_at(-1, 0)).abs().max((height_at(0, 1) - height_at(0, -1)).abs());
    let altitude = height - SEA_LEVEL;
    let ragged_altitude = if altitude > 8 { altitude + noise(seed ^ 20, 2, x, z) / 80 } else { altitude };
    let (surface, soil) = match ragged_altitude {
        ..=1 => (Block::Sand, Block::Sand),
        23.. => (Block::Snow, Block::Snow),
        18.. => (Block::Stone, Block::Stone),
        _ if slope > 3 => (Block::Stone, Block::Stone),
        _ if slope < 2 && noise(seed ^ 21, 3, x, z) > 90 => (Block::Meadow, Block::Earth),
        _ => (Block::Grass, Block::Earth),
    };

    let solid = (1 << height) - 1;
    let water = ((1 << SEA_LEVEL) - 1) & !solid;
    let mut blocks = [Block::Air as u8; HEIGHT as usize];
    blocks[..SEA_LEVEL as usize].fill(Block::Water as u8);
    let top = height as usize - 1;
    blocks[..top].fill(Block::Stone as u8);
    blocks[top - 2..top].fill(soil as u8);
    blocks[top] = surface as u8;
    Column { solid, water, blocks }
}

/// Puts `block` in every cell of a box that lies inside the world's height.
fn fill_box(grid: &mut Grid, min: IVec3, max: IVec3, block: Block) {
    crate::cells_between(min, max).for_each(|cell| grid.columns[column_index(cell.x, cell.z)].set(cell.y, block));
}

/// The square of the distance between two spots, the short way round the world.
fn distance_squared([x, z]: [i32; 2], [other_x, other_z]: [i32; 2]) -> i32 {
    let short_way = |offset: i32| ((offset + WIDTH / 2) & (WIDTH - 1)) - WIDTH / 2;
    short_way(x - other_x).pow(2) + short_way(z - other_z).pow(2)
}

/// Where the player starts, looking down -Z. Every seed has a knoll here, a lake in front and a mountain beyond.
pub(crate) const START: [i32; 2] = [127, 161];
/// The centre of the pavilion, on an island in the lake.
const PAVILION: [i32; 2] = [133, 131];
