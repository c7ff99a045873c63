//! Seeded scenes, as plain data that both the renderer and the reference can draw.

use fastrand::Rng;
use smalti_render::glam::{Affine3A, Quat, Vec3};
use smalti_render::*;

use crate::support::*;

pub struct Object {
    pub positions: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
    pub uvs: Vec<[f32; 2]>,
    pub colors: Vec<[u8; 4]>,
    pub material: Standard<'static>,
    pub transform: Affine3A,
    pub state: State,
}

pub fn draws(objects: &[Object]) -> Vec<Draw<'_>> {
    let draw = |Object { positions, normals, uvs, colors, material, transform, state }: &'_ Object| {
        let source =
            MeshSource { positions, normals, uvs, colors, reorder: state.alpha != Alpha::Blend, ..Default::default() };
        Draw { mesh: mesh(source), material: Box::leak(Box::new(*material)), transform: *transform, state: *state }
    };
    objects.iter().map(draw).collect()
}

fn signed(rng: &mut Rng) -> f32 {
    rng.f32() * 2.0 - 1.0
}

pub fn direction(rng: &mut Rng) -> Vec3 {
    Vec3::new(signed(rng), signed(rng), signed(rng))
}

fn pick<T: Copy, const N: usize>(rng: &mut Rng, choices: [T; N]) -> T {
    choices[rng.usize(..N)]
}

/// Gentle waves that tile, so that a slightly different level of detail gives a slightly different colour.
fn waves(rng: &mut Rng, sampler: Sampler) -> Texture<'static> {
    let (size, phase) = (pick(rng, [[64, 64], [37, 90], [128, 20], [1, 40]]), rng.f32());
    let wave = |turns: f32| (128.0 + 120.0 * ((turns + phase) * std::f32::consts::TAU).sin()) as u8;
    texture(size, sampler, |x, y| {
        let (u, v) = (x as f32 / size[0] as f32, y as f32 / size[1] as f32);
        [wave(u), wave(v), wave(u + v), wave(u - v)]
    })
}

/// Triangles of all sizes, around, beside and behind a camera at the origin, in every material.
pub fn jumble(seed: u64, objects: usize, triangles: usize, alphas: &[Alpha], filters: &[Filter]) -> Vec<Object> {
    let rng = &mut Rng::with_seed(seed);
    let object = |rng: &mut Rng| {
        let size = pick(rng, [0.15, 0.6, 3.0]);
        let mut positions = Vec::new();
        let mut normals = Vec::new();
        for _ in 0..triangles {
            let (centre, normal) = (direction(rng) * 4.0, direction(rng).normalize());
            for _ in 0..3 {
                positions.push((centre + direction(rng) * size).to_array());
                normals.push((normal + direction(rng) * 0.3).to_array());
            }
        }
        let wraps = [Wrap::Repeat, Wrap::Clamp, Wrap::Mirror];
        let mut filter = || filters[rng.usize(..filters.len())];
        let (mag, min, mip) = (filter(), filter(), Some(filter()));
        let sampler = Sampler { wrap_u: pick(rng, wraps), wrap_v: pick(rng, wraps), mag, min, mip };
        let (reach, centre) = pick(rng, [(0.5, 0.5), (0.4 * size, -1.5), (0.2 * size, 0.0)]);
        let scale = pick(rng, [Vec3::ONE, Vec3::new(-1.0, 1.0, 1.0), Vec3::new(1.3, 0.6, 0.9)]);
        let rotation = Quat::from_axis_angle(direction(rng).normalize(), rng.f32() * 6.0);
        let color = |rng: &mut Rng| [rng.u8(60..), rng.u8(60..), rng.u8(60..), rng.u8(100..)];
        let tint = color(rng);
        Object {
            uvs: positions.iter().map(|_| [centre + signed(rng) * reach, centre + signed(rng) * reach]).collect(),
            colors: positions.iter().map(|_| color(rng)).collect(),
            normals: if rng.u8(..4) == 0 { Vec::new() } else { normals },
            positions,
            material: Standard {
                shading: pick(rng, [Shading::Unlit, Shading::Gouraud, Shading::Phong]),
                color: pick(rng, [[255; 4], tint]),
                vertex_colors: rng.bool(),
                texture: rng.bool().then(|| waves(rng, sampler)),
                fog: None,
            },
            transform: Affine3A::from_scale_rotation_translation(
                scale,
                rotation,
                Vec3::new(0.0, 0.0, -4.0) + direction(rng),
            ),
            state: State {
                cull: pick(rng, [Cull::Back, Cull::Front, Cull::None]),
                alpha: alphas[rng.usize(..alphas.len())],
                ..State::DEFAULT
            },
        }
    };
    (0..objects).map(|_| object(rng)).collect()
}
