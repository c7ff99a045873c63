//! The six planes around what a camera sees.

use glam::{Affine3A, Mat4, Vec3, Vec4};

use crate::{Bounds, Camera};

/// What a camera sees, for leaving things out before they become draws. The renderer culls each draw itself.
///
/// ```
/// use smalti_render::glam::{Affine3A, Vec3};
/// use smalti_render::{Bounds, Camera, Frustum};
///
/// let unit = Bounds { min: -Vec3::ONE, max: Vec3::ONE };
/// let frustum = Frustum::new(&Camera::framing(unit), 16.0 / 9.0);
/// assert!(frustum.touches(&unit));
/// assert!(!frustum.touches(&unit.transformed(&Affine3A::from_translation(Vec3::Y * 20.0))));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Frustum {
    /// Positive inside.
    planes: [Vec4; 6],
}

/// A bit for each plane that a box still has to be tested against.
pub(crate) type Planes = u8;

impl Frustum {
    pub(crate) const ALL_PLANES: Planes = 63;

    /// In world space, for a picture `aspect` times as wide as it is high.
    pub fn new(camera: &Camera, aspect: f32) -> Self {
        Self::in_space_of(&Affine3A::IDENTITY, camera, aspect)
    }

    pub(crate) fn in_space_of(to_world: &Affine3A, camera: &Camera, aspect: f32) -> Self {
        let matrix = camera.projection(aspect) * Mat4::from(camera.view() * *to_world);
        Self::of_rows([0, 1, 2, 3].map(|row| matrix.row(row)), [-1.0, 1.0, -1.0, 1.0], camera.far_depth())
    }

    /// Where `x / w` and `y / w` are within their limits, and `z / w` is from `far_depth` to 1.
    #[inline]
    pub(crate) fn of_rows([x, y, z, w]: [Vec4; 4], [left, right, low, high]: [f32; 4], far_depth: f32) -> Self {
        let mut planes = [x - w * left, w * right - x, y - w * low, w * high - y, w - z, z - w * far_depth];
        for plane in &mut planes {
            // So that rounding never culls what would have been drawn.
            plane.w += plane.w.abs() * 2e-6;
        }
        Self { planes }
    }

    /// False if the box is wholly outside one of the six planes.
    pub fn touches(&self, bounds: &Bounds) -> bool {
        !bounds.is_empty() && self.crossed(Self::ALL_PLANES, bounds.centre(), bounds.half_size()).is_some()
    }

    /// Those of `planes` that cut the box; `None` if it is outside one.
    #[inline(always)]
    pub(crate) fn crossed(&self, planes: Planes, centre: Vec3, half_size: Vec3) -> Option<Planes> {
        let mut crossed = 0;
        for (index, plane) in self.planes.iter().enumerate() {
            if planes >> index == 0 {
                break;
            }
            if planes >> index & 1 != 0 {
                let (distance, radius) =
                    (plane.truncate().dot(centre) + plane.w, plane.truncate().abs().dot(half_size));
                if distance < radius * -1.000_002 {
                    return None;
                }
                crossed |= Planes::from(distance < radius) << index;
            }
        }
        Some(crossed)
    }
}
