//! The pavilion in the lake, and the jetty that leads to it.

use glam::IVec3;

use super::{PAVILION, fill_box};
use crate::Block;
use crate::grid::{Grid, SEA_LEVEL};

/// The pavilion's square courses, as height above its floor, reach from its centre, and block.
const COURSES: [(i32, i32, Block); 12] = [
    (0, 5, Block::Marble),
    (0, 3, Block::Lapis),
    (0, 2, Block::Jade),
    (0, 1, Block::Gold),
    (0, 0, Block::Ruby),
    (5, 4, Block::Marble),
    (5, 2, Block::Lapis),
    (6, 3, Block::Lapis),
    (7, 3, Block::Gold),
    (8, 2, Block::Gold),
    (9, 1, Block::Gold),
    (10, 0, Block::Ruby),
];

pub(super) fn build(grid: &mut Grid) {
    let floor = IVec3::new(PAVILION[0], SEA_LEVEL + 1, PAVILION[1]);
    for (height, reach, block) in COURSES {
        fill_box(grid, floor + IVec3::new(-reach, height, -reach), floor + IVec3::new(reach, height, reach), block);
    }
    for (x, z) in [(-3, -3), (-3, 3), (3, -3), (3, 3)] {
        fill_box(grid, floor + IVec3::new(x, 1, z), floor + IVec3::new(x, 4, z), Block::Marble);
    }

    for step in 6..24 {
        let deck = floor + IVec3::new(0, -1, step);
        if grid.top(deck.x, deck.z) > deck.y {
            continue;
        }
        fill_box(grid, deck - IVec3::X, deck + IVec3::X, Block::Planks);
        if step % 4 == 1 {
            for post in [deck - IVec3::X * 2, deck + IVec3::X * 2] {
                fill_box(grid, post.with_y(grid.top(post.x, post.z)), post + IVec3::Y, Block::Log);
            }
        }
    }
}
