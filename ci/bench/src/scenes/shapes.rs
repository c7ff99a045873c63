//! Geometry from formulas.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use smalti_import::Primitive;

/// The point at this fraction of a turn round the unit circle.
pub fn circle(turns: f32) -> Vec2 {
    Vec2::from_angle(turns * TAU)
}

/// A grid of cells over a function of the unit square. It faces the side from which u runs right and v up.
pub fn surface([across, up]: [u32; 2], repeats: Vec2, point: impl Fn(Vec2) -> Vec3) -> Primitive {
    let cell = Vec2::ONE / Vec2::new(across as f32, up as f32);
    let mut primitive = Primitive::default();
    for (row, column) in (0..=up).flat_map(|row| (0..=across).map(move |column| (row, column))) {
        let at = Vec2::new(column as f32, row as f32) * cell;
        let slope = |axis: Vec2| point(at + axis * cell / 4.0) - point(at - axis * cell / 4.0);
        primitive.positions.push(point(at).into());
        primitive.normals.push(slope(Vec2::X).cross(slope(Vec2::Y)).normalize_or(Vec3::Y).into());
        primitive.uvs.push((at * repeats).into());
        if row < up && column < across {
            let (here, above) = (row * (across + 1) + column, (row + 1) * (across + 1) + column);
            primitive.indices.extend([here, here + 1, above + 1, here, above + 1, above]);
        }
    }
    primitive
}

/// A surface turned about the vertical, from a radius and a height for each v, which must rise.
pub fn lathe(cells: [u32; 2], repeats: Vec2, profile: impl Fn(Vec2) -> (f32, f32)) -> Primitive {
    surface(cells, repeats, |at| {
        let ((radius, height), round) = (profile(at), circle(at.x));
        Vec3::new(radius * round.y, height, radius * round.x)
    })
}

/// A level square about the origin.
pub fn ground(half_side: f32, repeats: f32) -> Primitive {
    surface([16, 16], Vec2::splat(repeats), |at| Vec3::new(2.0 * at.x - 1.0, 0.0, 1.0 - 2.0 * at.y) * half_side)
}

/// Adds a quad that shows the whole texture, from its centre and half of each side.
pub fn push_quad(primitive: &mut Primitive, centre: Vec3, right: Vec3, up: Vec3) {
    let first = primitive.positions.len() as u32;
    primitive.positions.extend([-right - up, right - up, right + up, up - right].map(|to| (centre + to).to_array()));
    primitive.normals.extend([right.cross(up).normalize().to_array(); 4]);
    primitive.uvs.extend([[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]]);
    primitive.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
}

/// The directions in which a box's sides face.
pub const SIDES: [Vec3; 6] = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];

/// Adds one side of the unit cube about `centre`.
pub fn push_side(primitive: &mut Primitive, centre: Vec3, out: Vec3) {
    let up = if out.y == 0.0 { Vec3::Y } else { Vec3::Z };
    push_quad(primitive, centre + out / 2.0, up.cross(out) / 2.0, up / 2.0);
}
