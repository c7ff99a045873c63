//! Noise, and images made of it.

use fastrand::Rng;
use glam::{FloatExt, Vec2, Vec3};
use smalti_import::Image;

use super::shapes::circle;

const LATTICE: usize = 64;

/// Smooth noise from 0 to 1 that repeats with the unit square.
pub struct Noise(Vec<f32>);

impl Noise {
    /// A new pattern.
    pub fn new(random: &mut Rng) -> Self {
        Self((0..LATTICE * LATTICE).map(|_| random.f32()).collect())
    }

    /// Its value with `cells` bumps across the square: a power of two.
    pub fn at(&self, point: Vec2, cells: usize) -> f32 {
        let point = (point + 1.0) * cells as f32;
        let (x, y, mask) = (point.x as usize, point.y as usize, cells.min(LATTICE) - 1);
        let within = point - Vec2::new(x as f32, y as f32);
        let eased = within * within * (3.0 - 2.0 * within);
        let row = |y: usize| {
            self.0[(y & mask) * LATTICE + (x & mask)].lerp(self.0[(y & mask) * LATTICE + ((x + 1) & mask)], eased.x)
        };
        row(y).lerp(row(y + 1), eased.y)
    }
}

/// A square image from a function of the unit square that gives a colour from 0 to 255 and an alpha from 0 to 1.
fn paint(side: u32, texel: impl Fn(Vec2) -> (Vec3, f32)) -> Image {
    let at = |index: u32| (Vec2::new((index % side) as f32, (index / side) as f32) + 0.5) / side as f32;
    let bytes = |(color, alpha): (Vec3, f32)| color.extend(alpha * 255.0).to_array().map(|channel| channel as u8);
    Image { width: side, height: side, pixels: (0..side * side).map(at).map(texel).flat_map(bytes).collect() }
}

/// Courses of stone blocks, `rows` to the image: a power of two.
pub fn masonry(random: &mut Rng, side: u32, rows: usize, stone: Vec3) -> Image {
    let noise = Noise::new(random);
    paint(side, |at| {
        let row = (at.y * rows as f32).floor();
        let course = Vec2::new((at.x * rows as f32 + row) / 2.0, at.y * rows as f32);
        let is_joint = course.x % 1.0 < 0.025 || course.y % 1.0 < 0.05;
        let block = noise.at(course.floor() * 2.0 / rows as f32, LATTICE);
        let grain = 0.55 + 0.2 * block + 0.15 * noise.at(at, 16) + 0.1 * noise.at(at, 256);
        (stone * grain * if is_joint { 0.6 } else { 1.0 }, 1.0)
    })
}

/// One colour, mottled.
pub fn mottled(random: &mut Rng, side: u32, color: Vec3) -> Image {
    let noise = Noise::new(random);
    paint(side, |at| (color * (0.6 + 0.2 * noise.at(at, 4) + 0.2 * noise.at(at, side as usize / 2)), 1.0))
}

/// A rosette of leaves with nothing between them.
pub fn leaves(random: &mut Rng, green: Vec3) -> Image {
    let (noise, count) = (Noise::new(random), random.u32(7..12));
    let directions: Vec<_> = (0..count).map(|leaf| circle((leaf as f32 + random.f32() / 2.0) / count as f32)).collect();
    paint(256, |at| {
        let from_centre = 2.0 * at - 1.0;
        let inside = |along: &Vec2| {
            Vec2::new((from_centre.dot(*along) - 0.55) / 0.42, from_centre.perp_dot(*along) / 0.15).length() < 1.0
        };
        (green * (0.6 + 0.4 * noise.at(at, 16)), f32::from(u8::from(directions.iter().any(inside))))
    })
}

/// A white puff that fades to its edge.
pub fn puff(random: &mut Rng) -> Image {
    let noise = Noise::new(random);
    paint(128, |at| {
        (Vec3::splat(255.0), (1.0 - (2.0 * at - 1.0).length_squared()).max(0.0) * (0.4 + 0.6 * noise.at(at, 8)))
    })
}
