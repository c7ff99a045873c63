//! Fog that lies on the ground: thicker with distance, and thinner with height.

mod common;

use smalti_render::glam::{Affine3A, Vec3};
use smalti_render::shader::{Color, Fixed, Fragment, Lanes, Shader, Vertex};
use smalti_render::{Camera, Draw, Frame, Lens, Shading};

/// The colour of the fog, and of the sky.
pub const MIST: [u8; 4] = [200, 210, 220, 255];

struct Misty([u8; 4]);

impl Shader for Misty {
    /// Light, distance from the eye, and height.
    type Varyings<L: Lanes> = [Fixed<L>; 3];

    #[inline(always)]
    fn vertex<L: Lanes>(&self, vertex: &Vertex<'_, L>) -> [Fixed<L>; 3] {
        let light = vertex.normal().dot(Shading::LIGHT).max(0.0) * 0.7 + 0.3;
        [light, vertex.view_position().length().to_fixed(), vertex.world_position().y.to_fixed()]
    }

    #[inline(always)]
    fn fragment<L: Lanes>(
        &self,
        [light, distance, height]: [Fixed<L>; 3],
        fragment: &mut Fragment<L, Self>,
    ) -> Color<L> {
        fragment.color(self.0).scale(light).mix(MIST, distance * 0.04 - height * 0.1)
    }
}

/// A row of rings that fade into the distance.
pub fn picture() -> common::Outcome<Vec<u32>> {
    let (ring, red, green) = (common::ring()?, Misty([200, 30, 30, 255]), Misty([40, 140, 40, 255]));
    let upright = |step: u8| {
        Affine3A::from_translation(Vec3::new(2.0, 1.4, -4.0 * f32::from(step))) * Affine3A::from_rotation_x(1.57)
    };
    let rings = (1..8).map(|step| Draw { transform: upright(step), ..Draw::new(ring, &red) });
    let draws: Vec<Draw<'_>> = rings.chain([Draw::new(common::floor(80.0)?, &green)]).collect();
    let lens = Lens::Perspective { yfov: 0.9, near: 0.1, far: None };
    let camera = Camera::look_at(Vec3::new(-2.0, 1.5, 2.0), Vec3::new(0.0, 1.5, -6.0), lens);
    common::draw(&Frame { background: MIST, ..Frame::new(camera, &draws) })
}

fn main() -> common::Outcome {
    common::save("fog.png", &picture()?)
}
