//! A picture of depths as a texture, for shadow maps.

use glam::{Mat4, Vec3};

use super::filter::pixel_at;
use crate::shader::{Fixed, Lanes};
use crate::{Camera, Surface};

/// What [`Workspace::render_depth`](crate::Workspace::render_depth) drew, for a shader to look things up in.
#[derive(Clone, Copy, Debug)]
pub struct DepthTexture<'a>(pub &'a Surface<'a>);

impl DepthTexture<'_> {
    /// From the world to this texture, if `camera` drew it: after dividing by w, x and y are the coordinates to
    /// [`sample`](Self::sample) and z is the depth to compare with. With an orthographic camera w is 1.
    pub fn mapping(&self, camera: &Camera) -> Mat4 {
        let aspect = self.0.width() as f32 / self.0.height() as f32;
        let to_texture = Mat4::from_translation(Vec3::new(0.5, 0.5, 0.0)) * Mat4::from_scale(Vec3::new(0.5, -0.5, 1.0));
        to_texture * camera.projection(aspect) * Mat4::from(camera.view())
    }

    /// The depth of the nearest texel, clamped at the edges: 1 at the near plane, less farther off, 0 for nothing.
    #[inline(always)]
    pub fn sample<L: Lanes>(&self, u: Fixed<L>, v: Fixed<L>) -> Fixed<L> {
        let (width, height) = (u.0.constant(self.0.width() as i32), u.0.constant(self.0.height() as i32));
        Fixed(pixel_at(self.0, u.0.mul_shift(width, 16), v.0.mul_shift(height, 16)) >> 14)
    }
}
