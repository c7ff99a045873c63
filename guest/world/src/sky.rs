//! The sky: a dome with a sun and clouds, which moves with the eye.

use core::f32::consts::TAU;

use glam::{IVec3, Vec2, Vec3};
use heapless::Vec;
use smalti_render::{Error, Mesh, MeshSource};

use crate::cells_between;
use crate::noise::{mix, noise};

/// The colour of the horizon, and so of the fog.
pub(crate) const HAZE: [u8; 3] = [206, 226, 242];
/// Most of the dome has this one colour, which is cheaper to draw than a gradient.
const BLUE: [u8; 3] = [124, 182, 245];
/// The dome's rings, as height over radius, and colour.
const RINGS: [(f32, [u8; 3]); 4] = [(0.06, HAZE), (0.2, [150, 198, 246]), (0.34, BLUE), (1.0, BLUE)];
const SEGMENTS: usize = 12;
const DOME_RADIUS: f32 = 900.0;
const TOWARDS_SUN: Vec3 = Vec3::new(2.0 / 3.0, 2.0 / 3.0, 1.0 / 3.0);

/// Clouds are squares of this side, this far above the eye, and up to this many squares away.
const CLOUD_SIDE: i32 = 26;
const CLOUD_HEIGHT: i32 = 110;
const CLOUD_REACH: i32 = 19;

const MOST_QUADS: usize = 400;
/// Room for the prepared mesh.
pub(crate) const WORDS: usize = 32 * MOST_QUADS;

#[derive(Default)]
struct Quads {
    positions: Vec<[f32; 3], { 4 * MOST_QUADS }>,
    colors: Vec<[u8; 4], { 4 * MOST_QUADS }>,
    indices: Vec<u32, { 6 * MOST_QUADS }>,
}

impl Quads {
    fn push(&mut self, corners: [(Vec3, [u8; 3]); 4]) {
        let first = self.positions.len() as u32;
        self.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
        self.positions.extend(corners.map(|(position, _)| position.into()));
        self.colors.extend(corners.map(|(_, [red, green, blue])| [red, green, blue, 255]));
    }
}

pub(crate) fn prepare(out: &mut [u32]) -> Result<Mesh<'_>, Error> {
    let mut quads = Quads::default();
    clouds(&mut quads);
    sun(&mut quads);
    dome(&mut quads);
    let Quads { positions, colors, indices } = &quads;
    MeshSource { positions, colors, indices, ..MeshSource::default() }.prepare(out, &mut [])
}

fn dome(quads: &mut Quads) {
    let vertex = |ring: usize, segment: usize| {
        let (height, color) = RINGS[ring];
        let level = Vec2::from_angle((segment % SEGMENTS) as f32 * (TAU / SEGMENTS as f32))
            * libm::sqrtf(1.0 - height * height);
        (Vec3::new(level.x, height, level.y) * DOME_RADIUS, color)
    };
    for segment in 0..SEGMENTS {
        for ring in 0..RINGS.len() - 1 {
            quads.push([(0, 0), (0, 1), (1, 1), (1, 0)].map(|(up, along)| vertex(ring + up, segment + along)));
        }
    }
}

fn sun(quads: &mut Quads) {
    let right = TOWARDS_SUN.cross(Vec3::Y).normalize();
    let up = right.cross(TOWARDS_SUN);
    for (distance, size, color) in [(0.6, 0.05, [255, 252, 226]), (0.7, 0.075, [206, 220, 232])] {
        let corner = |(x, y): (f32, f32)| ((TOWARDS_SUN + (right * x + up * y) * size) * distance * DOME_RADIUS, color);
        quads.push([(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(corner));
    }
}

fn clouds(quads: &mut Quads) {
    let reach = IVec3::new(CLOUD_REACH, 0, CLOUD_REACH);
    for cell in cells_between(-reach, reach) {
        let density =
            noise(42, 2, cell.x, cell.z) + noise(43, 1, cell.x, cell.z) / 2 + noise(44, 0, cell.x, cell.z) / 3;
        if density < 70 || cell.length_squared() > CLOUD_REACH.pow(2) {
            continue;
        }
        let color = HAZE.map(|haze| mix(253, haze.into(), cell.length_squared() * 256 / CLOUD_REACH.pow(2)) as u8);
        quads.push([(0, 0), (1, 0), (1, 1), (0, 1)].map(|(dx, dz)| {
            let corner = cell + IVec3::new(dx, 0, dz);
            ((corner * CLOUD_SIDE).with_y(CLOUD_HEIGHT).as_vec3(), color)
        }));
    }
}
