//! Cuts rectangles into triangles that share their vertices.

use bytemuck::{Pod, Zeroable};
use glam::IVec3;
use smalti_render::MeshSource;

use super::light::Light;
use super::{FACINGS, MOST_FACES, Outline, Rectangle, SIDE};
use crate::Block;
use crate::grid::{CHUNK, Grid, SEA_LEVEL};
use crate::textures::Pattern;

/// How far the water's surface lies below the top of its blocks.
pub(crate) const WATER_DROP: f32 = 0.125;
const LATTICE_POINTS: usize = (SIDE + 1).pow(3);

/// The triangles of one texture in one chunk. A merged face never needs more room than its squares would alone.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Triangles {
    positions: [[f32; 3]; 4 * MOST_FACES],
    uvs: [[f32; 2]; 4 * MOST_FACES],
    colors: [[u8; 4]; 4 * MOST_FACES],
    indices: [[u32; 3]; 2 * MOST_FACES],
    vertex_count: u32,
    triangle_count: u32,
    /// The vertex last made at each lattice point. An entry counts only if `owners` agrees, so it is never cleared.
    latest: [u32; LATTICE_POINTS],
    /// The lattice point, facing and block of each vertex.
    owners: [u32; 4 * MOST_FACES],
}

/// A vertex on a rectangle's rim.
#[derive(Clone, Copy)]
struct RimPoint {
    point: IVec3,
    index: u32,
}

impl Triangles {
    /// The part of `outline` that shows `pattern`, unless there is none.
    pub fn cut(&mut self, grid: &Grid, origin: IVec3, outline: &Outline, pattern: Pattern) -> Option<MeshSource<'_>> {
        (self.vertex_count, self.triangle_count) = (0, 0);
        let mut rim = heapless::Vec::<RimPoint, { 4 * SIDE }>::new();
        for rectangle in outline.rectangles(pattern) {
            rim.clear();
            let (corners, mut starts) = (rectangle.corners(), [0; 4]);
            for side in 0..4 {
                starts[side] = rim.len();
                let (mut point, end) = (corners[side], corners[(side + 1) % 4]);
                let step = (end - point).signum();
                while point != end {
                    if outline.needs_vertex_at(point) {
                        rim.extend([RimPoint { point, index: self.vertex(grid, origin, point, rectangle) }]);
                    }
                    point += step;
                }
            }
            // The diagonal joins the corners that are most alike, so that a dark corner casts no streak.
            let green = |corner: usize| self.colors[rim[starts[corner]].index as usize][1];
            let first = usize::from(green(0).abs_diff(green(2)) < green(1).abs_diff(green(3)));
            self.zip(&rim, starts[first], starts[first + 2]);
        }

        let vertices = self.vertex_count as usize;
        (vertices > 0).then(|| MeshSource {
            positions: &self.positions[..vertices],
            uvs: &self.uvs[..vertices],
            colors: &self.colors[..vertices],
            indices: self.indices[..self.triangle_count as usize].as_flattened(),
            ..MeshSource::default()
        })
    }

    /// Joins the two halves of `rim` between opposite corners. No triangle has its three vertices on one side.
    fn zip(&mut self, rim: &[RimPoint], first: usize, last: usize) {
        let at = |position: usize| rim[if position < rim.len() { position } else { position - rim.len() }];
        let (mut ahead, mut behind) = (first + 1, first + rim.len() - 1);
        let mut triangle = |a, b, c| {
            self.indices[self.triangle_count as usize] = [at(a).index, at(b).index, at(c).index];
            self.triangle_count += 1;
        };
        triangle(first, ahead, behind);
        while ahead + 2 < behind {
            let span = |a, b| at(a).point.distance_squared(at(b).point);
            if behind - 1 == last || ahead + 1 != last && span(ahead + 1, behind) <= span(ahead, behind - 1) {
                triangle(ahead, ahead + 1, behind);
                ahead += 1;
            } else {
                triangle(ahead, behind - 1, behind);
                behind -= 1;
            }
        }
        triangle(ahead, last, behind);
    }

    fn vertex(&mut self, grid: &Grid, origin: IVec3, local: IVec3, rectangle: &Rectangle) -> u32 {
        let slot = ((local.z * (CHUNK + 1) + local.y) * (CHUNK + 1) + local.x) as usize;
        let owner = (slot as u32) << 16 | u32::from(rectangle.facing) << 8 | u32::from(rectangle.block);
        let latest = self.latest[slot];
        if latest < self.vertex_count && self.owners[latest as usize] == owner {
            return latest;
        }

        let (facing, block) = (&FACINGS[usize::from(rectangle.facing)], Block::from_byte(rectangle.block));
        let (point, index) = (origin + local, self.vertex_count as usize);
        // Positions are the world's own, so that neighbouring chunks round a shared vertex alike.
        self.positions[index] = point.as_vec3().to_array();
        if block == Block::Water && point.y == SEA_LEVEL {
            self.positions[index][1] -= WATER_DROP;
        }
        let uv = match facing.normal {
            IVec3 { y: 0, x: 0, .. } => [local.x, CHUNK - local.y],
            IVec3 { y: 0, .. } => [local.z, CHUNK - local.y],
            _ => [local.x, local.z],
        };
        self.uvs[index] = uv.map(|coordinate| coordinate as f32);
        self.colors[index] = Light::at(grid, point, facing).color(block, point, facing.normal);
        self.owners[index] = owner;
        self.latest[slot] = self.vertex_count;
        self.vertex_count += 1;
        self.latest[slot]
    }
}
