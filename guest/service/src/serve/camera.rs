//! Turns a client's camera into the renderer's.

use core::f32::consts::{FRAC_PI_4, PI};

use smalti_protocol::request::{SetCamera, Viewpoint};
use smalti_render::glam::{Affine3A, Quat, Vec3};
use smalti_render::{Bounds, Camera, Lens};

use super::fault::Fault;

/// Refuses what no scene could make sense of.
pub fn validate(request: &SetCamera) -> Result<(), Fault> {
    if let Some(camera) = placed(request) {
        return Ok(camera.validate()?);
    }
    let SetCamera { yaw, pitch, distance, height, .. } = *request;
    Fault::require((0.0..PI).contains(&height), "the camera's field of view is not between 0 and 180 degrees")?;
    let is_sound = yaw.is_finite() && pitch.is_finite() && (0.0..f32::INFINITY).contains(&distance);
    Fault::require(is_sound || request.viewpoint != Viewpoint::Orbit, "the orbit's angles or distance are impossible")
}

/// The camera for a picture `aspect` times as wide as it is high. `own` is the scene's, if it is wanted and exists.
pub fn resolve(request: &SetCamera, own: Option<Camera>, bounds: impl FnOnce() -> Bounds, aspect: f32) -> Camera {
    let yfov = Some(request.height).filter(|&height| height != 0.0);
    match (placed(request), own, yfov) {
        (Some(camera), ..) | (None, Some(camera), None) => camera,
        (None, Some(camera), Some(yfov)) => match camera.lens {
            Lens::Perspective { near, far, .. } => Camera { lens: Lens::Perspective { yfov, near, far }, ..camera },
            Lens::Orthographic { .. } => camera,
        },
        _ if request.viewpoint == Viewpoint::Orbit => orbit(request, bounds(), aspect),
        (None, None, None) => Camera::framing(bounds()),
        (None, None, Some(height)) => orbit(&SetCamera { height, ..SetCamera::ORBIT }, bounds(), aspect),
    }
}

fn placed(request: &SetCamera) -> Option<Camera> {
    let SetCamera { height, near, far, .. } = *request;
    let lens = match request.viewpoint {
        Viewpoint::Perspective => Lens::Perspective { yfov: height, near, far: (far != 0.0).then_some(far) },
        Viewpoint::Orthographic => Lens::Orthographic { ymag: height, near, far },
        Viewpoint::Default | Viewpoint::Numbered | Viewpoint::Orbit => return None,
    };
    Some(Camera { to_world: Affine3A::from_cols_array(&request.to_world), lens })
}

fn orbit(request: &SetCamera, bounds: Bounds, aspect: f32) -> Camera {
    let (centre, radius) =
        if bounds.is_empty() { (Vec3::ZERO, 0.0) } else { (bounds.centre(), bounds.half_size().length()) };
    let radius = if radius > 0.0 { radius } else { 1.0 };
    let yfov = if request.height > 0.0 { request.height } else { FRAC_PI_4 };
    // The narrower of the picture's two angles must hold the scene's sphere.
    let slope = libm::tanf(yfov / 2.0) * aspect.min(1.0);
    let distance =
        if request.distance > 0.0 { request.distance } else { 1.05 * radius / libm::sinf(libm::atanf(slope)) };
    let rotation = Quat::from_rotation_y(request.yaw) * Quat::from_rotation_x(-request.pitch);
    // A near plane that follows a distant camera keeps depth precise.
    let near = (0.01 * radius.min(distance)).max(0.5 * distance - 2.0 * radius);
    let to_world = Affine3A::from_rotation_translation(rotation, centre + rotation * Vec3::Z * distance);
    Camera { to_world, lens: Lens::Perspective { yfov, near, far: None } }
}
