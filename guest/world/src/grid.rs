//! The blocks, and which cells the sun reaches.
//!
//! The world wraps round in X and Z, so it has no edge: any coordinate names a cell.

use bytemuck::{Pod, Zeroable};
use glam::IVec3;

use crate::Block;

/// The world's length along X and along Z, in blocks.
pub const WIDTH: i32 = 256;
/// The world's height in blocks.
pub const HEIGHT: i32 = 64;
/// The side of a chunk in blocks.
pub const CHUNK: i32 = 16;
/// Open cells below this height are born as water.
pub const SEA_LEVEL: i32 = 20;

pub(crate) const COLUMNS: usize = (WIDTH * WIDTH) as usize;

/// The cells above one spot. Bit `y` of a mask describes cell `y`, so the mesher finds faces 64 at a time.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Column {
    pub solid: u64,
    pub water: u64,
    pub blocks: [u8; HEIGHT as usize],
}

impl Column {
    pub fn set(&mut self, y: i32, block: Block) {
        self.blocks[y as usize] = block as u8;
        self.solid = self.solid & !(1 << y) | u64::from(block.is_solid()) << y;
        self.water = self.water & !(1 << y) | u64::from(block == Block::Water) << y;
    }
}

/// Every block of the world.
pub struct Grid<'m> {
    pub(crate) columns: &'m mut [Column; COLUMNS],
    /// For each sunbeam, the height below which it is blocked.
    pub(crate) shadows: &'m mut [u8; COLUMNS],
}

pub(crate) fn column_index(x: i32, z: i32) -> usize {
    ((z & (WIDTH - 1)) * WIDTH + (x & (WIDTH - 1))) as usize
}

/// How far a sunbeam has come from its foot at height `y`.
pub(crate) fn towards_sun(y: i32) -> IVec3 {
    IVec3::new(y, y, y >> 1)
}

/// The height below which the sunbeam with its foot at `foot` is blocked.
pub(crate) fn trace_sunbeam(columns: &[Column; COLUMNS], foot: IVec3) -> u8 {
    let blocks = |&y: &i32| {
        let cell = foot + towards_sun(y);
        columns[column_index(cell.x, cell.z)].solid >> y & 1 != 0
    };
    (0..HEIGHT).rev().find(blocks).map_or(0, |y| y as u8 + 1)
}

impl Grid<'_> {
    /// The block in `cell`. There is rock below the world and air above it.
    pub fn block(&self, cell: IVec3) -> Block {
        match cell.y {
            ..0 => Block::Stone,
            HEIGHT.. => Block::Air,
            y => Block::from_byte(self.column(cell.x, cell.z).blocks[y as usize]),
        }
    }

    /// Whether `cell` holds a solid block.
    pub fn is_solid(&self, cell: IVec3) -> bool {
        cell.y < 0 || cell.y < HEIGHT && self.column(cell.x, cell.z).solid >> cell.y & 1 != 0
    }

    /// The height at which one stands on the highest solid block above `x`, `z`.
    pub fn top(&self, x: i32, z: i32) -> i32 {
        HEIGHT - self.column(x, z).solid.leading_zeros() as i32
    }

    pub(crate) fn column(&self, x: i32, z: i32) -> &Column {
        &self.columns[column_index(x, z)]
    }

    pub(crate) fn is_sunlit(&self, cell: IVec3) -> bool {
        let foot = cell - towards_sun(cell.y);
        cell.y >= i32::from(self.shadows[column_index(foot.x, foot.z)])
    }

    /// Changes a cell inside the world's height, and tells `changed` of each block whose faces may look different.
    pub(crate) fn set(&mut self, cell: IVec3, block: Block, mut changed: impl FnMut(IVec3)) {
        self.columns[column_index(cell.x, cell.z)].set(cell.y, block);
        let foot = cell - towards_sun(cell.y);
        let after = trace_sunbeam(self.columns, foot);
        let before = core::mem::replace(&mut self.shadows[column_index(foot.x, foot.z)], after);
        let relit = (before.min(after)..before.max(after)).map(|y| foot + towards_sun(y.into()));

        changed(cell);
        for centre in relit.chain([cell]) {
            let around = cells_between(centre - 1, centre + 1).filter(|near| (0..HEIGHT).contains(&near.y));
            around.filter(|&near| self.block(near) != Block::Air).for_each(&mut changed);
        }
    }
}

/// Every cell of the box from `min` to `max`, both included.
pub fn cells_between(min: IVec3, max: IVec3) -> impl Iterator<Item = IVec3> {
    (min.z..max.z + 1)
        .flat_map(move |z| (min.x..max.x + 1).flat_map(move |x| (min.y..max.y + 1).map(move |y| IVec3::new(x, y, z))))
}
