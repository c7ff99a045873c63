//! Shadows in two frames: depths as the sun sees them, then a shader that looks them up.

mod common;

use smalti_render::glam::{Affine3A, Mat4, Vec3};
use smalti_render::shader::{Color, Fixed, Fragment, Lanes, Shader, Vector, Vertex};
use smalti_render::{Backend, Camera, DepthTexture, Draw, Frame, Lens, Serial, Standard, Surface, Workspace};

struct Sunlit<'a> {
    color: [u8; 4],
    /// In view space.
    towards_sun: Vec3,
    depths: DepthTexture<'a>,
    world_to_depths: Mat4,
}

impl Shader for Sunlit<'_> {
    /// Sunlight, and the place in the shadow map.
    type Varyings<L: Lanes> = (Fixed<L>, Vector<Fixed<L>>);

    #[inline(always)]
    fn vertex<L: Lanes>(&self, vertex: &Vertex<'_, L>) -> Self::Varyings<L> {
        let (in_map, _) = vertex.world_position().project(&self.world_to_depths);
        (vertex.normal().dot(self.towards_sun).max(0.0), in_map.to_fixed())
    }

    #[inline(always)]
    fn fragment<L: Lanes>(&self, (sun, in_map): Self::Varyings<L>, fragment: &mut Fragment<L, Self>) -> Color<L> {
        // Greater is nearer. The margin keeps a surface from shadowing itself.
        let is_shaded = self.depths.sample(in_map.x, in_map.y).greater(in_map.z + 0.01);
        fragment.color(self.color).scale(sun.replace(is_shaded, 0.0) * 0.7 + 0.3)
    }
}

/// The viewpoint of [`picture`].
pub fn camera() -> Camera {
    Camera::look_at(Vec3::new(0.0, 3.5, 6.0), Vec3::Y * 0.6, Lens::Perspective { yfov: 0.7, near: 0.5, far: None })
}

/// A ring 1.5 above a white floor, with the sun up and to the right at 45 degrees.
pub fn picture() -> common::Outcome<Vec<u32>> {
    let ring =
        Draw { transform: Affine3A::from_translation(Vec3::Y * 1.5), ..Draw::new(common::ring()?, &Standard::DEFAULT) };
    let towards_sun = Vec3::new(1.0, 1.0, 0.0).normalize();
    let sun = Camera::look_at(towards_sun * 6.0, Vec3::ZERO, Lens::Orthographic { ymag: 3.0, near: 1.0, far: 11.0 });

    let (mut memory, mut depths) = (vec![0; 1 << 20], vec![0; 512 * 512]);
    let mut map = Surface::new(&mut depths, 512, 512, 512)?;
    Workspace::new(&mut memory, Backend::widest()).render_depth(&Frame::new(sun, &[ring]), &Serial, &mut map)?;

    let (depths, towards_sun) = (DepthTexture(&map), camera().view().transform_vector3(towards_sun));
    let sunlit = |color: [u8; 4]| Sunlit { color, towards_sun, depths, world_to_depths: depths.mapping(&sun) };
    let (blue, white) = (sunlit([60, 130, 255, 255]), sunlit([255; 4]));
    common::draw(&Frame::new(camera(), &[Draw { material: &blue, ..ring }, Draw::new(common::floor(8.0)?, &white)]))
}

fn main() -> common::Outcome {
    common::save("shadow_map.png", &picture()?)
}
