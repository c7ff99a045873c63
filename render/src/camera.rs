//! Where the picture is taken from, and through what lens.

use core::f32::consts::{FRAC_PI_4, FRAC_PI_8};

use glam::{Affine3A, Mat4, Vec3, Vec3A, Vec4};

use crate::{Bounds, Error};

/// How space maps to the picture. The width follows from the picture's shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lens {
    /// Distant things look smaller.
    Perspective {
        /// The angle from the top of the picture to its bottom, in radians.
        yfov: f32,
        /// Nothing nearer is drawn. Above zero.
        near: f32,
        /// Nothing farther is drawn; `None` for no limit.
        far: Option<f32>,
    },
    /// Size does not depend on distance.
    Orthographic {
        /// Half the height of what is seen.
        ymag: f32,
        /// Nothing nearer is drawn.
        near: f32,
        /// Nothing farther is drawn.
        far: f32,
    },
}

/// A viewpoint. Space is right-handed, and a camera looks down its own -Z with +Y up.
///
/// ```
/// use smalti_render::{Camera, Lens, glam::Vec3};
///
/// let lens = Lens::Perspective { yfov: 1.0, near: 0.1, far: None };
/// let camera = Camera::look_at(Vec3::new(0.0, 0.0, 5.0), Vec3::ZERO, lens);
/// assert_eq!(camera.view().transform_point3(Vec3::ZERO), Vec3::new(0.0, 0.0, -5.0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// The camera's place in the world. Its scale is ignored.
    pub to_world: Affine3A,
    /// Its lens.
    pub lens: Lens,
}

impl Camera {
    /// A camera at `eye` that faces `target`, with +Y up (or -Z, when it looks straight up or down).
    pub fn look_at(eye: Vec3, target: Vec3, lens: Lens) -> Self {
        Self::facing(eye, eye - target, lens)
    }

    /// The default view of a model: from above and to the right, with all of `bounds` in the picture's height.
    pub fn framing(bounds: Bounds) -> Self {
        let (centre, radius) =
            if bounds.is_empty() { (Vec3::ZERO, 0.0) } else { (bounds.centre(), bounds.half_size().length()) };
        let radius = if radius > 0.0 { radius } else { 1.0 };
        let (back, distance) = (Vec3::new(1.0, 0.6, 1.4).normalize(), 1.05 * radius / libm::sinf(FRAC_PI_8));
        let lens = Lens::Perspective { yfov: FRAC_PI_4, near: 0.01 * radius, far: Some(distance + 2.0 * radius) };
        Self::facing(centre + back * distance, back, lens)
    }

    fn facing(eye: Vec3, back: Vec3, lens: Lens) -> Self {
        let back = back.normalize_or(Vec3::Z);
        let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
        Self { to_world: Affine3A::from_cols(right.into(), back.cross(right).into(), back.into(), eye.into()), lens }
    }

    /// From the world to view space.
    pub fn view(&self) -> Affine3A {
        let back = self.to_world.z_axis.normalize();
        let right = self.to_world.y_axis.cross(back).normalize();
        let matrix3 = Affine3A::from_cols(right, back.cross(right), back, Vec3A::ZERO).matrix3.transpose();
        Affine3A { matrix3, translation: -(matrix3 * self.to_world.translation) }
    }

    /// From view space to clip space, for a picture `aspect` times as wide as it is high.
    ///
    /// After dividing by w, x and y run from -1 to 1, rightwards and upwards. Depth is 1 at the near plane and falls
    /// with distance: as `near / distance` in perspective, and evenly to 0 at the far plane otherwise.
    pub fn projection(&self, aspect: f32) -> Mat4 {
        let (zoom, z_axis, w_axis) = match self.lens {
            Lens::Perspective { yfov, near, .. } => {
                (1.0 / (libm::tanf(yfov * 0.5) * near), Vec4::W * (-1.0 / near), Vec4::Z)
            }
            Lens::Orthographic { ymag, near, far } => {
                (1.0 / ymag, Vec4::Z * (1.0 / (far - near)), Vec4::new(0.0, 0.0, far / (far - near), 1.0))
            }
        };
        Mat4::from_cols(Vec4::X * (zoom / aspect), Vec4::Y * zoom, z_axis, w_axis)
    }

    /// The depth of the far plane, in the terms of [`projection`](Self::projection).
    pub fn far_depth(&self) -> f32 {
        match self.lens {
            Lens::Perspective { near, far: Some(far), .. } => near / far,
            _ => 0.0,
        }
    }

    /// Checks that the camera can take a picture, as every frame does.
    pub fn validate(&self) -> Result<(), Error> {
        let fault = match self.lens {
            Lens::Perspective { yfov, .. } if !(yfov > 0.0 && yfov < core::f32::consts::PI) => {
                "the camera's field of view is not between 0 and 180 degrees"
            }
            Lens::Perspective { near, .. } if near <= 0.0 => "the camera's near plane is not in front of it",
            Lens::Perspective { near, far: Some(far), .. } | Lens::Orthographic { near, far, .. }
                if far.is_nan() || far <= near =>
            {
                "the camera's far plane is not beyond its near plane"
            }
            _ if !self.projection(1.0).is_finite() => "the camera's lens has a size that is zero or not finite",
            _ if !self.view().is_finite() => "the camera's transform is flat or not finite",
            _ => return Ok(()),
        };
        Err(Error::Invalid(fault))
    }
}
