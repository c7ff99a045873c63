//! The golden scene of a shader such as a user would write.

use smalti_render::glam::{Quat, Vec3};
use smalti_render::shader::{Color, Fixed, Float, Fragment, Lanes, Shader, Vector, Vertex};
use smalti_render::{Arena, Cull, Draw, Executor, Frame, Sampler, State, Texture};
use smalti_service::Memory;

use super::Viewer;
use super::shapes::{ARENA_BYTES, Sheet, chequers, mesh};
use super::stages::{camera, placed};
use crate::outcome::Outcome;

const SWELL: f32 = 0.1;

/// A swollen surface in four bands of light, with slots cut in it and a blue inside.
struct Toon<'a> {
    texture: Texture<'a>,
    towards_light: Vec3,
}

impl Shader for Toon<'_> {
    /// The normal, and how far round the ring the vertex is.
    type Varyings<L: Lanes> = (Vector<Fixed<L>>, Fixed<L>);
    const DISCARDS: bool = true;

    fn texture(&self) -> Option<&Texture<'_>> {
        Some(&self.texture)
    }

    fn reach(&self) -> f32 {
        SWELL
    }

    #[inline(always)]
    fn position<L: Lanes>(&self, vertex: &Vertex<'_, L>) -> Vector<Float<L>> {
        vertex.position() + vertex.mesh_normal() * SWELL
    }

    #[inline(always)]
    fn vertex<L: Lanes>(&self, vertex: &Vertex<'_, L>) -> Self::Varyings<L> {
        (vertex.normal(), vertex.uv()[0].to_fixed())
    }

    #[inline(always)]
    fn fragment<L: Lanes>(&self, (normal, around): Self::Varyings<L>, fragment: &mut Fragment<L, Self>) -> Color<L> {
        fragment.discard((around * 3.0).fract().less(0.25));
        let band = (normal.normalize().dot(self.towards_light).max(0.0) * 3.9).floor();
        let base = if fragment.is_front() { fragment.texel() } else { fragment.color([60, 110, 255, 255]) };
        base.scale(band * 0.25 + 0.25)
    }
}

pub fn toon(memory: &Memory<'_>, _: &dyn Executor, view: Viewer<'_>) -> Outcome {
    let mut space = memory.reserve(ARENA_BYTES)?;
    let arena = &mut Arena::new(&mut space);
    let torus = Sheet::torus(arena, [36, 16])?.source();
    let texture = chequers(arena, [[255, 220, 130], [255, 170, 90]], Sampler::default())?;
    let toon = Toon { texture, towards_light: Vec3::new(-0.48, 0.6, 0.64) };
    let draw = Draw {
        transform: placed(2.1, Quat::from_rotation_x(-0.9), [0.0, 0.3, 0.0]),
        state: State { cull: Cull::None, ..State::DEFAULT },
        ..Draw::new(mesh(arena, &torus)?, &toon)
    };
    view(&Frame::new(camera(), &[draw]))
}
