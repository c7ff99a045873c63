//! The colour of a vertex: sky light that corners shut out, sunlight that blocks shade, and the blue of deep water.

use glam::IVec3;

use super::Facing;
use crate::Block;
use crate::grid::{Grid, SEA_LEVEL};
use crate::noise::{mix, noise};

/// Light from the sky, and from the sun on a level face, out of 256 a channel.
const SKY: [i32; 3] = [160, 172, 200];
const SUN: [i32; 3] = [96, 82, 42];
/// How much light reaches a corner, by how many of the four cells in front of it are open.
const OPENNESS: [i32; 5] = [0, 140, 186, 222, 256];
/// What the bed of a lake fades to, and over how many blocks of depth.
const DEEP_WATER: [i32; 3] = [4, 76, 156];
const CLEAR_DEPTH: i32 = 5;
const WATER_ALPHA: u8 = 140;

/// Counts of the four cells in front of a lattice point.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Light {
    open: u8,
    sunlit: u8,
    is_underwater: bool,
}

/// How squarely the sun strikes a face, out of 256.
fn sun_on(normal: IVec3) -> i32 {
    normal.dot(IVec3::new(244, 256, 216)).max(0)
}

impl Light {
    pub fn at(grid: &Grid, point: IVec3, facing: &Facing) -> Self {
        let highest = point + facing.normal.min(IVec3::ZERO);
        let faces_sun = sun_on(facing.normal) > 0;
        let mut light = Self::default();
        for cell in [highest, highest - facing.u, highest - facing.v, highest - facing.u - facing.v] {
            if !grid.is_solid(cell) {
                light.open += 1;
                light.sunlit += u8::from(faces_sun && grid.is_sunlit(cell));
                light.is_underwater |= cell.y < SEA_LEVEL && grid.block(cell) == Block::Water;
            }
        }
        light
    }

    /// The colour of `block` at `point` in this light.
    pub fn color(self, block: Block, point: IVec3, normal: IVec3) -> [u8; 4] {
        let mut tint = block.look(normal.y).tint.map(i32::from);
        if block.is_grassy() {
            // Meadows drift between dry yellow and lush blue-green, in steps: a triangle of one colour is cheaper.
            let dryness = noise(30, 5, point.x, point.z) & -128;
            tint[0] = (240 + dryness / 9).min(255);
            tint[2] = (224 - dryness / 8).min(255);
        }
        let sky = 232 + normal.dot(IVec3::new(0, 24, 0)) + normal.x.abs() * 12;
        let sun = sun_on(normal) * i32::from(self.sunlit) / i32::from(self.open.max(1));
        let murk = if self.is_underwater { ((SEA_LEVEL - point.y) * 256 / CLEAR_DEPTH).clamp(0, 240) } else { 0 };
        let channel = |index: usize| {
            let light = ((SKY[index] * sky + SUN[index] * sun) * OPENNESS[usize::from(self.open)]) >> 16;
            mix((tint[index] * light) >> 8, DEEP_WATER[index], murk) as u8
        };
        [channel(0), channel(1), channel(2), if block == Block::Water { WATER_ALPHA } else { 255 }]
    }
}
