//! Finds a chunk's exposed faces and merges them into rectangles.

use glam::IVec3;

use super::light::Light;
use super::{FACINGS, Facing, Rectangle, SIDE};
use crate::grid::{CHUNK, Grid};

/// The exposed faces of one layer of blocks: bit `u` of row `v`.
type Layer = [u16; SIDE];

/// Faces merge only if these are equal.
#[derive(Clone, Copy, Default, PartialEq)]
struct Appearance {
    block: u8,
    /// At the corners, by `v` and then `u`.
    light: [[Light; 2]; 2],
}

/// Reports every rectangle of the chunk at `origin`, one facing after another.
pub(super) fn find_rectangles(grid: &Grid, origin: IVec3, mut found: impl FnMut(Rectangle)) {
    let mut appearances = [[Appearance::default(); SIDE]; SIDE];
    for (facing, facing_index) in FACINGS.iter().zip(0..) {
        for (layer, depth) in exposed_faces(grid, origin, facing).iter_mut().zip(0..) {
            let cell = |u: usize, v: usize| facing.normal.abs() * depth + facing.u * u as i32 + facing.v * v as i32;
            let corner = |u, v| cell(u, v) + facing.normal.max(IVec3::ZERO);
            for (v, &row) in layer.iter().enumerate() {
                for u in set_bits(row) {
                    let light = |du, dv| Light::at(grid, origin + corner(u + du, v + dv), facing);
                    let light = [[light(0, 0), light(1, 0)], [light(0, 1), light(1, 1)]];
                    appearances[v][u] = Appearance { block: grid.block(origin + cell(u, v)) as u8, light };
                }
            }
            merge(layer, &appearances, |u, v, size| {
                let block = grid.block(origin + cell(u, v));
                found(Rectangle {
                    corner: corner(u, v).to_array().map(|coordinate| coordinate as u8),
                    size,
                    facing: facing_index,
                    block: block as u8,
                    pattern: block.look(facing.normal.y).pattern as u8,
                });
            });
        }
    }
}

/// The faces of solid blocks that no solid block covers, and the faces of water that meet air.
fn exposed_faces(grid: &Grid, origin: IVec3, facing: &Facing) -> [Layer; SIDE] {
    let mut layers = [[0; SIDE]; SIDE];
    for z in 0..CHUNK {
        for x in 0..CHUNK {
            let here = grid.column(origin.x + x, origin.z + z);
            let next = grid.column(origin.x + x + facing.normal.x, origin.z + z + facing.normal.z);
            let (solid_in_front, water_in_front) = match facing.normal.y {
                1 => (next.solid >> 1, next.water >> 1),
                -1 => (next.solid << 1 | 1, next.water << 1),
                _ => (next.solid, next.water),
            };
            let exposed = (here.solid | here.water & !water_in_front) & !solid_in_front;
            for y in set_bits((exposed >> origin.y) as u16) {
                let cell = IVec3::new(x, y as i32, z);
                layers[cell.dot(facing.normal.abs()) as usize][cell.dot(facing.v) as usize] |= 1 << cell.dot(facing.u);
            }
        }
    }
    layers
}

/// Empties `layer` into rectangles, each as wide and then as tall as it can be.
///
/// Neighbours share two corners, so equal appearances mean that the light does not vary along the merge.
fn merge(layer: &mut Layer, appearances: &[[Appearance; SIDE]; SIDE], mut found: impl FnMut(usize, usize, [u8; 2])) {
    for v in 0..SIDE {
        while let Some(u) = set_bits(layer[v]).next() {
            let matches =
                |at_u: usize, at_v: usize| layer[at_v] >> at_u & 1 != 0 && appearances[at_v][at_u] == appearances[v][u];
            let width = (u..SIDE).take_while(|&at_u| matches(at_u, v)).count();
            let height = (v..SIDE).take_while(|&at_v| (u..u + width).all(|at_u| matches(at_u, at_v))).count();
            for row in &mut layer[v..v + height] {
                *row &= !(u16::MAX >> (SIDE - width) << u);
            }
            found(u, v, [width as u8, height as u8]);
        }
    }
}

fn set_bits(mut bits: u16) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
