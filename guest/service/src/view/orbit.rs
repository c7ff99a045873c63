//! A model, with a camera that goes round it and an animation that plays.

use core::f32::consts::FRAC_PI_2;

use smalti_render::glam::{Affine3A, Quat, Vec2, Vec3};
use smalti_render::{Camera, Executor, Frame, Lens};
use smalti_scene::{CameraChoice, Error, Pose, Scene};

use super::input::{Input, Key};

const RADIANS_A_PIXEL: f32 = 0.006;
const RADIANS_A_SECOND: f32 = 1.5;
const SPIN_A_SECOND: f32 = 0.4;
/// The camera's distance is kept as a power of two.
const ZOOM_A_NOTCH: f32 = 0.2;
const ZOOM_A_SECOND: f32 = 1.5;
const ZOOM_RANGE: (f32, f32) = (-8.0, 5.0);
/// In distances from the camera to its pivot.
const PAN_A_PIXEL: f32 = 0.0012;

pub const HELP: [&str; 2] = [
    "drag or arrows orbit   wheel or W S zoom   right drag pan   R back to the start",
    "space play or pause (spin, if there is no animation)   1-9 choose an animation",
];

/// How the user has moved the scene's own camera.
#[derive(Clone, Copy, Default, PartialEq)]
struct Offset {
    yaw: f32,
    pitch: f32,
    zoom: f32,
    /// In the scene's camera's distances from the pivot.
    pan: Vec3,
}

/// A scene and how it is being looked at.
pub struct Orbit<'m> {
    scene: Scene<'m>,
    offset: Offset,
    pose: Pose,
    is_playing: bool,
    /// The turn of the camera in the last frame, and how far the scene's own camera looks up.
    orientation: Quat,
    own_pitch: f32,
}

impl<'m> Orbit<'m> {
    /// Starts at the scene's own camera, with its first animation playing.
    pub fn new(scene: Scene<'m>) -> Self {
        let animation = (!scene.pack().tables().animations.is_empty()).then_some(0);
        let (pose, is_playing) = (Pose { animation, time: 0.0 }, animation.is_some());
        Self { scene, offset: Offset::default(), pose, is_playing, orientation: Quat::IDENTITY, own_pitch: 0.0 }
    }

    /// The animation and the moment that are shown.
    pub fn pose(&self) -> Pose {
        self.pose
    }

    /// Plays `seconds`, and says whether the picture has changed.
    pub fn update(&mut self, input: &Input, seconds: f32) -> bool {
        let (before, gestures) = ((self.offset, self.pose), &input.gestures);
        let (offset, animations) = (&mut self.offset, self.scene.pack().tables().animations);
        let across = input.axis(Key::Left, Key::Right) + input.axis(Key::StepLeft, Key::StepRight);
        let keys = Vec2::new(across, input.axis(Key::Up, Key::Down)) * (RADIANS_A_SECOND * seconds);
        let turn = gestures.left_drag.as_vec2() * RADIANS_A_PIXEL + keys;
        offset.yaw -= turn.x;
        if turn.y != 0.0 {
            // Limits that are constants keep the code that prints floats out of the kernel.
            offset.pitch = (self.own_pitch + offset.pitch - turn.y).clamp(-FRAC_PI_2, FRAC_PI_2) - self.own_pitch;
        }
        let closer =
            gestures.wheel as f32 * ZOOM_A_NOTCH + input.axis(Key::Back, Key::Forward) * ZOOM_A_SECOND * seconds;
        offset.zoom = (offset.zoom - closer).clamp(ZOOM_RANGE.0, ZOOM_RANGE.1);
        let pan = gestures.right_drag.as_vec2() * (PAN_A_PIXEL * libm::exp2f(offset.zoom));
        offset.pan += self.orientation * Vec3::new(-pan.x, pan.y, 0.0);

        match self.pose.animation.map(|index| animations[index as usize].duration) {
            _ if !self.is_playing => {}
            Some(duration) if duration > 0.0 => self.pose.time = (self.pose.time + seconds) % duration,
            _ => offset.yaw += SPIN_A_SECOND * seconds,
        }
        for key in &gestures.presses {
            match *key {
                Key::Jump => self.is_playing ^= true,
                Key::Reset => *offset = Offset::default(),
                Key::Digit(digit) if usize::from(digit) < animations.len() => {
                    self.pose = Pose { animation: Some(digit.into()), time: 0.0 };
                }
                _ => {}
            }
        }
        before != (self.offset, self.pose)
    }

    /// Lends the current frame to `draw`.
    pub fn frame<R>(
        &mut self,
        aspect: f32,
        executor: &dyn Executor,
        draw: impl FnOnce(&Frame) -> R,
    ) -> Result<R, Error> {
        self.scene.set_pose(self.pose)?;
        let own = self.scene.camera(CameraChoice::Default, executor)?;
        let moved = self.moved(own);
        // Left alone, the picture is exactly the one that `smalti render` gives.
        let camera = if self.offset == Offset::default() { own } else { moved };
        Ok(draw(&Frame::new(camera, self.scene.draws(&camera, aspect, executor))))
    }

    /// The pivot is the point straight ahead of the scene's own camera that is as far off as the model's centre.
    fn moved(&mut self, own: Camera) -> Camera {
        let (bounds, eye) = (self.scene.bounds(), Vec3::from(own.to_world.translation));
        let own_orientation = Quat::from_affine3a(&own.view()).inverse();
        let ahead = own_orientation * Vec3::NEG_Z;
        let (centre, radius) =
            if bounds.is_empty() { (eye, 1.0) } else { (bounds.centre(), bounds.half_size().length()) };
        let distance = (centre - eye).dot(ahead).max(0.1 * radius);
        let pivot = eye + (ahead + self.offset.pan) * distance;

        self.own_pitch = libm::asinf(ahead.y.clamp(-1.0, 1.0));
        self.orientation =
            Quat::from_rotation_y(self.offset.yaw) * own_orientation * Quat::from_rotation_x(self.offset.pitch);
        let zoom = libm::exp2f(self.offset.zoom);
        let (lens, distance) = match own.lens {
            Lens::Perspective { yfov, near, .. } => {
                (Lens::Perspective { yfov, near: near.min(0.05 * distance) * zoom, far: None }, distance * zoom)
            }
            Lens::Orthographic { ymag, .. } => {
                let reach = pivot.distance(centre) + radius;
                (Lens::Orthographic { ymag: ymag * zoom, near: 0.0, far: 2.0 * reach }, reach)
            }
        };
        let eye = pivot + self.orientation * Vec3::Z * distance;
        Camera { to_world: Affine3A::from_rotation_translation(self.orientation, eye), lens }
    }
}
