//! Woods and lone trees.

use glam::IVec3;

use super::{START, distance_squared, fill_box};
use crate::grid::{Grid, SEA_LEVEL, WIDTH};
use crate::noise::{hash, noise};
use crate::{Block, cells_between};

/// Each square of this side holds at most one tree.
const PLOT: i32 = 8;
/// No tree stands within this radius of this spot, so that the first view is open.
const CLEARING: (i32, [i32; 2]) = (16, [START[0], START[1] - 12]);

pub(super) fn plant(grid: &mut Grid, seed: u32) {
    for plot in cells_between(IVec3::ZERO, IVec3::new(WIDTH / PLOT - 1, 0, WIDTH / PLOT - 1)) {
        let [chance, spot, size, kind] = hash(seed ^ 10, plot.x, plot.z).to_le_bytes().map(i32::from);
        let (x, z) = (plot.x * PLOT + spot % 6, plot.z * PLOT + spot / 6 % 6);
        let root = IVec3::new(x, grid.top(x, z), z);
        let wanted = chance < 176 + noise(seed ^ 11, 5, x, z) / 2;
        let is_level = (root.y - grid.top(x + 1, z + 1)).abs() < 3 && (root.y - grid.top(x - 1, z + 1)).abs() < 3;
        let is_clear = distance_squared([x, z], CLEARING.1) < CLEARING.0.pow(2);
        if !wanted || !is_level || is_clear || !grid.block(root - IVec3::Y).is_grassy() {
            continue;
        }
        match kind {
            _ if root.y + kind % 4 > SEA_LEVEL + 10 => pine(grid, root, 7 + size % 3),
            ..56 => broadleaf(grid, root, 4 + size % 2, Block::Blossom),
            56..104 => broadleaf(grid, root, 4 + size % 3, Block::Autumn),
            _ => broadleaf(grid, root, 4 + size % 3, Block::Leaves),
        }
    }
}

fn broadleaf(grid: &mut Grid, root: IVec3, height: i32, leaves: Block) {
    let crown = root + IVec3::Y * height;
    rounded_slab(grid, crown - IVec3::Y, 2, 3, leaves);
    if height > 4 {
        rounded_slab(grid, crown - IVec3::Y, 3, 2, leaves);
    }
    rounded_slab(grid, crown + IVec3::Y * 2, 1, 1, leaves);
    fill_box(grid, root, crown, Block::Log);
}

fn pine(grid: &mut Grid, root: IVec3, height: i32) {
    let tip = root + IVec3::Y * height;
    for (depth, radius, thickness) in [(0, 0, 2), (2, 1, 2), (5, 2, 2), (3, 1, 1)] {
        rounded_slab(grid, tip - IVec3::Y * depth, radius, thickness, Block::Needles);
    }
    fill_box(grid, root, tip - IVec3::Y * 4, Block::Log);
}

/// A square slab standing on `base`, which loses its corners if it is wide enough to spare them.
fn rounded_slab(grid: &mut Grid, base: IVec3, radius: i32, thickness: i32, block: Block) {
    let narrow = if radius > 1 { radius / 2 } else { radius };
    for reach in [IVec3::new(radius, 0, narrow), IVec3::new(narrow, 0, radius)] {
        fill_box(grid, base - reach, base + reach + IVec3::Y * (thickness - 1), block);
    }
}
