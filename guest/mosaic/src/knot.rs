//! The trefoil knot.

use core::array;
use core::f32::consts::TAU;

use glam::{Vec2, Vec3};
use smalti_protocol::pack::Error;

use crate::glass::{AMBER, AZURE, Color, GOLD, IVORY, LAPIS, PLUM, RUBY, TURQUOISE, gradient};
use crate::tiles::{Tile, Tiler};

/// Rings of tiles along the knot, and tiles in a ring.
pub const RINGS: usize = 180;
const AROUND: usize = 24;
pub const TUBE_RADIUS: f32 = 0.6;
/// No part of the knot is higher.
pub const HEIGHT: f32 = 6.2;
const CENTRE: Vec3 = Vec3::new(0.0, 2.9, 0.0);
/// How far a tile may lean, which is what makes a mosaic glitter.
const TILT: f32 = 0.3;

/// The middle of the tube at `ring`.
pub fn spine(ring: usize) -> Vec3 {
    let angle = (ring % RINGS) as f32 * (TAU / RINGS as f32);
    let once = Vec2::from_angle(angle);
    let twice = once.rotate(once);
    let thrice = twice.rotate(once);
    CENTRE + Vec3::new(once.y + 2.0 * twice.y, 2.0 * twice.x - once.x, -1.15 * thrice.y) * 0.88
}

/// The corners of the tiles round the tube at `ring`.
fn hoop(ring: usize, circle: &[Vec2; AROUND]) -> [Vec3; AROUND] {
    let (centre, along) = (spine(ring), spine(ring + 1) - spine(ring + RINGS - 1));
    // The spine never runs along Z, so this frame is smooth and closes on itself.
    let side = along.cross(Vec3::Z).normalize() * TUBE_RADIUS;
    let front = along.normalize().cross(side);
    circle.map(|point| centre + side * point.x + front * point.y)
}

/// Ribbons of gold wind round a body that runs through the spectrum.
fn color(ring: usize, around: usize, dither: i32) -> Color {
    const BODY: [Color; 8] = [LAPIS, AZURE, TURQUOISE, AZURE, PLUM, RUBY, AMBER, RUBY];
    match (around + ring * 2 / 3) % 12 {
        0 | 1 => GOLD,
        2 => IVORY,
        _ => {
            let there_and_back = (ring * 512 / RINGS) as i32;
            gradient(&BODY, there_and_back.min(511 - there_and_back) + dither)
        }
    }
}

pub fn lay(tiler: &mut Tiler) -> Result<(), Error> {
    let circle = array::from_fn(|around| Vec2::from_angle(around as f32 * (TAU / AROUND as f32)));
    let mut near = hoop(0, &circle);
    for ring in 0..RINGS {
        let far = hoop(ring + 1, &circle);
        for (this, next) in (0..AROUND).map(|around| (around, (around + 1) % AROUND)) {
            let corners = [near[this], near[next], far[next], far[this]];
            let lean = Vec3::from_array([(); 3].map(|()| tiler.random.f32() - 0.5)) * TILT;
            let normal = ((corners[2] - corners[0]).cross(corners[3] - corners[1]).normalize() + lean).normalize();
            let color = color(ring, this, tiler.random.i32(-10..=10));
            tiler.lay(Tile { corners, normal: Some(normal), color, light: [310; 4] })?;
        }
        near = far;
    }
    Ok(())
}
