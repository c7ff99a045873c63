//! Turns a chunk's blocks into triangles.
//!
//! Exposed faces that look alike are merged into rectangles. Merging alone would leave cracks wherever the corner of
//! one rectangle lies on the side of another, so each rectangle also gets a vertex at every such corner, and at every
//! lattice point on the chunk's border, where a neighbour might have one.

mod faces;
mod light;
mod triangles;

use bytemuck::{Pod, Zeroable};
use glam::IVec3;

use crate::grid::{CHUNK, Grid};
use crate::textures::Pattern;

pub(crate) use triangles::{Triangles, WATER_DROP};

const SIDE: usize = CHUNK as usize;
/// The most faces that a chunk can have: one on every square of its lattice.
pub(crate) const MOST_FACES: usize = 3 * SIDE * SIDE * (SIDE + 1);

/// One of the six ways that a face can look, with axes in the face's plane such that `u` cross `v` is the normal.
struct Facing {
    normal: IVec3,
    u: IVec3,
    v: IVec3,
}

const FACINGS: [Facing; 6] = [
    Facing { normal: IVec3::Y, u: IVec3::Z, v: IVec3::X },
    Facing { normal: IVec3::X, u: IVec3::Y, v: IVec3::Z },
    Facing { normal: IVec3::Z, u: IVec3::X, v: IVec3::Y },
    Facing { normal: IVec3::NEG_X, u: IVec3::Z, v: IVec3::Y },
    Facing { normal: IVec3::NEG_Z, u: IVec3::Y, v: IVec3::X },
    Facing { normal: IVec3::NEG_Y, u: IVec3::X, v: IVec3::Z },
];

/// Merged faces.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Rectangle {
    /// The lowest corner, from the chunk's own.
    corner: [u8; 3],
    /// The lengths along `u` and `v`.
    size: [u8; 2],
    facing: u8,
    block: u8,
    pattern: u8,
}

impl Rectangle {
    /// Counter-clockwise, seen from the front.
    fn corners(&self) -> [IVec3; 4] {
        let Facing { u, v, .. } = FACINGS[usize::from(self.facing)];
        let first = IVec3::from_array(self.corner.map(i32::from));
        let (u, v) = (u * i32::from(self.size[0]), v * i32::from(self.size[1]));
        [first, first + u, first + u + v, first + v]
    }
}

/// The rectangles of one chunk.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Outline {
    rectangles: [Rectangle; MOST_FACES],
    count: u32,
    /// Bit `x` of `[y][z]` is set where some rectangle has a corner.
    corners: [[u32; SIDE + 1]; SIDE + 1],
}

impl Outline {
    /// Finds the rectangles of the chunk whose lowest cell is `origin`.
    pub fn trace(&mut self, grid: &Grid, origin: IVec3) {
        self.count = 0;
        self.corners = Zeroable::zeroed();
        faces::find_rectangles(grid, origin, |rectangle| {
            for corner in rectangle.corners() {
                self.corners[corner.y as usize][corner.z as usize] |= 1 << corner.x;
            }
            self.rectangles[self.count as usize] = rectangle;
            self.count += 1;
        });
    }

    fn rectangles(&self, pattern: Pattern) -> impl Iterator<Item = &Rectangle> {
        self.rectangles[..self.count as usize].iter().filter(move |rectangle| rectangle.pattern == pattern as u8)
    }

    fn needs_vertex_at(&self, point: IVec3) -> bool {
        let is_on_border = point.min_element() == 0 || point.max_element() == CHUNK;
        is_on_border || self.corners[point.y as usize][point.z as usize] >> point.x & 1 != 0
    }
}
