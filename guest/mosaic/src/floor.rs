//! The round floor: a sun, petals and a wave, in rings of tiles.

use core::array;
use core::f32::consts::TAU;

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use smalti_protocol::pack::Error;

use crate::glass::{AMBER, AZURE, Color, GOLD, IVORY, LAPIS, MIDNIGHT, PLUM, RUBY, TURQUOISE, gradient};
use crate::knot;
use crate::tiles::{Tile, Tiler};

pub const RADIUS: f32 = 7.4;
/// No part of the floor is deeper.
pub const THICKNESS: f32 = 2.5 * TILE;
const RINGS: i32 = 42;
const TILE: f32 = RADIUS / RINGS as f32;
/// Every ring's pattern repeats this often, and holds a multiple of this many tiles.
const SYMMETRY: i32 = 16;
/// How far a shadow falls along the floor for each unit of height.
const SHADOW_SLANT: Vec2 = Vec2::new(-0.42, -0.4);
/// Shadows are worked out in this many steps to a unit of length.
const SHADOW_STEPS: f32 = 64.0;

/// The colour of tile `index` of the `count` in one repeat of a ring's pattern.
fn color(ring: i32, index: i32, count: i32) -> Color {
    let phase = (2 * index + 1) * 128 / count;
    let from_middle = (phase - 128).abs();
    match ring {
        ..5 => gradient(&[IVORY, GOLD], ring * 64),
        5..15 if from_middle < (15 - ring) * 13 => gradient(&[GOLD, AMBER, RUBY], (ring - 5) * 26),
        5..16 => MIDNIGHT,
        16 | 31 | 41 => GOLD,
        17..31 => {
            let depth_in_petal = 132 - (ring - 17).pow(2) * 3 / 4 - from_middle;
            match depth_in_petal {
                ..0 => gradient(&[RUBY, PLUM, MIDNIGHT], (ring - 20) * 24),
                0..30 => IVORY,
                _ => gradient(&[TURQUOISE, AZURE, LAPIS], (depth_in_petal - 30) * 3),
            }
        }
        32 | 40 => RUBY,
        _ => {
            const WAVE: [u16; 7] = [
                0b0000_0000_0000_0000,
                0b0000_0111_1111_0000,
                0b0001_1110_0001_1000,
                0b0011_1100_0111_0000,
                0b0111_1100_0000_0000,
                0b1111_1111_0000_0011,
                0b1111_1111_1111_1111,
            ];
            if WAVE[ring as usize - 33] >> (phase / 16) & 1 != 0 { IVORY } else { MIDNIGHT }
        }
    }
}

/// The knot's shadow, as discs on the floor.
struct Shadow([IVec2; knot::RINGS / 3]);

impl Shadow {
    fn new() -> Self {
        Self(array::from_fn(|disc| {
            let point = knot::spine(disc * 3);
            ((point.xz() + SHADOW_SLANT * point.y) * SHADOW_STEPS).as_ivec2()
        }))
    }

    /// How much light reaches `point`, out of 256. The floor also dims towards its rim.
    fn light(&self, point: Vec2) -> i32 {
        const TUBE: i32 = (knot::TUBE_RADIUS * SHADOW_STEPS) as i32;
        const RIM: i32 = (RADIUS * SHADOW_STEPS) as i32;
        let point = (point * SHADOW_STEPS).as_ivec2();
        let nearest = self.0.iter().fold(4 * TUBE * TUBE, |nearest, disc| nearest.min(disc.distance_squared(point)));
        let direct = ((nearest.isqrt() - TUBE / 2) * 256 / TUBE).clamp(0, 256);
        (88 + direct * 168 / 256) * (272 - point.length_squared() * 56 / (RIM * RIM)) / 256
    }
}

pub fn lay(tiler: &mut Tiler) -> Result<(), Error> {
    let shadow = Shadow::new();
    for ring in 0..RINGS {
        let repeat = if ring > 32 { 16 } else { ((ring * 25 + 44) / (4 * SYMMETRY)).max(1) };
        let step = Vec2::from_angle(-TAU / (repeat * SYMMETRY) as f32);
        // Neighbouring rings have their corners in different places, so each reaches a little under the one before.
        let (inner, outer) = ((ring as f32 - 0.1).max(0.0) * TILE, (ring + 1) as f32 * TILE);
        let level = ring as f32 * -0.001;
        let spoke = |direction: Vec2| {
            [inner, outer].map(|radius| {
                let point = direction * radius;
                (Vec3::new(point.x, level, point.y), shadow.light(point))
            })
        };

        let (mut direction, mut near) = (Vec2::X, spoke(Vec2::X));
        for index in 0..repeat * SYMMETRY {
            direction = if index + 1 == repeat * SYMMETRY { Vec2::X } else { direction.rotate(step) };
            let far = spoke(direction);
            let corners = [near[0], near[1], far[1], far[0]];
            let (corners, light) = (corners.map(|corner| corner.0), corners.map(|corner| corner.1));
            tiler.lay(Tile { corners, normal: None, color: color(ring, index % repeat, repeat), light })?;
            if ring == RINGS - 1 {
                lay_rim(tiler, corners[1], corners[2])?;
            }
            near = far;
        }
    }
    Ok(())
}

/// The side of the floor below the edge from `left` to `right`.
fn lay_rim(tiler: &mut Tiler, left: Vec3, right: Vec3) -> Result<(), Error> {
    for (course, color) in [(0.0, GOLD), (1.0, LAPIS)] {
        let (top, bottom) = (Vec3::NEG_Y * (course * TILE), Vec3::NEG_Y * ((course + 1.0) * TILE));
        let corners = [left + bottom, right + bottom, right + top, left + top];
        tiler.lay(Tile { corners, normal: None, color, light: [100, 100, 128, 128] })?;
    }
    Ok(())
}
