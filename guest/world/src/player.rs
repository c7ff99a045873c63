//! Walking, jumping, swimming and flying.

use core::f32::consts::{FRAC_PI_2, TAU};

use glam::{IVec3, Quat, Vec3};

use crate::collide::{Aabb, Hit, Ray};
use crate::{Block, Grid, HEIGHT, cells_between};

// Lengths are in blocks and times in seconds.
const HALF_WIDTH: f32 = 0.3;
const BODY_HEIGHT: f32 = 1.8;
const EYE_HEIGHT: f32 = 1.6;
/// The gap kept to a block, so that rounding never leaves the body inside one.
const SKIN: f32 = 1.0 / 512.0;
const REACH: f32 = 8.0;
const WALKING_SPEED: f32 = 5.0;
const SWIMMING_SPEED: f32 = 3.0;
const SINKING_SPEED: f32 = 1.0;
const FLYING_SPEED: f32 = 12.0;
const JUMPING_SPEED: f32 = 8.5;
const FASTEST_FALL: f32 = 40.0;
const GRAVITY: f32 = 26.0;
const CEILING: f32 = HEIGHT as f32 + 4.0;

/// What the player is being told to do, each from -1 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    /// Forward, on the level.
    pub forward: f32,
    /// To the right.
    pub right: f32,
    /// Up: a jump when walking.
    pub up: f32,
}

/// A body with eyes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Player {
    /// The middle of the soles.
    pub position: Vec3,
    /// Radians to the left of -Z.
    pub yaw: f32,
    /// Radians above the horizon.
    pub pitch: f32,
    /// Whether gravity is off.
    pub is_flying: bool,
    rising_speed: f32,
    is_on_ground: bool,
    is_against_wall: bool,
}

impl Player {
    /// A player standing at `position` and looking down -Z.
    pub fn at(position: Vec3) -> Self {
        Self {
            position: position + Vec3::Y * SKIN,
            yaw: 0.0,
            pitch: 0.0,
            is_flying: false,
            rising_speed: 0.0,
            is_on_ground: false,
            is_against_wall: false,
        }
    }

    /// The space that the body takes up.
    pub fn body(&self) -> Aabb {
        Aabb { min: Vec3::new(-HALF_WIDTH, 0.0, -HALF_WIDTH), max: Vec3::new(HALF_WIDTH, BODY_HEIGHT, HALF_WIDTH) }
            .moved(self.position)
    }

    /// Where the player sees from.
    pub fn eye(&self) -> Vec3 {
        self.position + Vec3::Y * EYE_HEIGHT
    }

    /// The turn from looking down -Z to where the player looks.
    pub fn orientation(&self) -> Quat {
        Quat::from_rotation_y(self.yaw) * Quat::from_rotation_x(self.pitch)
    }

    /// Whether a wall cut the last step short.
    pub fn is_against_wall(&self) -> bool {
        self.is_against_wall
    }

    /// Turns the head by so many radians, as far as straight up or down.
    pub fn turn(&mut self, left: f32, up: f32) {
        self.yaw = (self.yaw + left) % TAU;
        self.pitch = (self.pitch + up).clamp(-FRAC_PI_2, FRAC_PI_2);
    }

    /// The solid block that the player looks at, if one is within reach.
    pub fn target(&self, grid: &Grid) -> Option<(IVec3, Hit)> {
        Ray { origin: self.eye(), direction: self.orientation() * Vec3::NEG_Z }.cast(REACH, |cell| grid.is_solid(cell))
    }

    /// Moves for `seconds`, sliding along whatever is in the way.
    pub fn step(&mut self, grid: &Grid, controls: Controls, seconds: f32) {
        let is_swimming = grid.block((self.position + Vec3::Y * 0.4).floor().as_ivec3()) == Block::Water;
        let wants_up = controls.up > 0.0;
        let speed = if self.is_flying {
            self.rising_speed = controls.up * FLYING_SPEED;
            FLYING_SPEED
        } else if wants_up && (self.is_on_ground || is_swimming && self.is_against_wall) {
            self.rising_speed = JUMPING_SPEED;
            WALKING_SPEED
        } else if is_swimming {
            self.rising_speed = if controls.up == 0.0 { -SINKING_SPEED } else { controls.up * SWIMMING_SPEED };
            SWIMMING_SPEED
        } else {
            WALKING_SPEED
        };

        // The mean of the speeds before and after makes a jump equally high at any frame rate.
        let speed_before = self.rising_speed;
        if !self.is_flying && !is_swimming {
            self.rising_speed = (speed_before - GRAVITY * seconds).max(-FASTEST_FALL);
        }
        let rise = ((speed_before + self.rising_speed) / 2.0 * seconds).min(CEILING - self.position.y);
        let is_stopped = self.slide(grid, 1, rise);
        self.is_on_ground = is_stopped && rise < 0.0;
        if is_stopped {
            self.rising_speed = 0.0;
        }

        let wish = Vec3::new(controls.right, 0.0, -controls.forward).clamp_length_max(1.0);
        let motion = Quat::from_rotation_y(self.yaw) * wish * (speed * seconds);
        self.is_against_wall = self.slide(grid, 0, motion.x) | self.slide(grid, 2, motion.z);
    }

    /// Moves by up to `distance` along one axis, and says whether a block was in the way.
    fn slide(&mut self, grid: &Grid, axis: usize, distance: f32) -> bool {
        if distance == 0.0 {
            return false;
        }
        let (body, sign) = (self.body(), distance.signum());
        let probe = Vec3::AXES[axis] * (distance + sign * SKIN);
        let (low, high) = (body.min.min(body.min + probe), body.max.max(body.max + probe));
        let first_hit = cells_between(low.floor().as_ivec3(), high.floor().as_ivec3())
            .filter(|&cell| grid.is_solid(cell))
            .filter_map(|cell| body.sweep(probe, Aabb::of_cell(cell)))
            .map(|hit| hit.time)
            .reduce(f32::min);
        let room = first_hit.map_or(distance.abs(), |time| probe[axis].abs() * time - SKIN);
        // A player at rest must not creep by rounding, or the picture would never be still.
        if first_hit.is_none() || room > SKIN / 2.0 {
            self.position[axis] += sign * room;
        }
        first_hit.is_some()
    }
}
