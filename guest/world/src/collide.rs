//! Boxes, rays and where they meet.
//!
//! Boxes are open: two that only touch do not collide, and a ray that only grazes a box misses it. So a player can
//! slide along a wall or a floor.

use glam::{IVec3, Vec3};

/// A box with sides parallel to the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    /// The lowest corner.
    pub min: Vec3,
    /// The highest corner.
    pub max: Vec3,
}

/// The points `origin + direction * time` for times from zero on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// How far it goes in one unit of time; any length, zero included.
    pub direction: Vec3,
}

/// Where a ray or a moving box enters a box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// When, in lengths of the ray's direction or the box's motion.
    pub time: f32,
    /// The outward normal of the face that was met, or zero for a start inside.
    pub normal: IVec3,
}

const INSIDE: Hit = Hit { time: 0.0, normal: IVec3::ZERO };

impl Aabb {
    /// The box of one cell.
    pub fn of_cell(cell: IVec3) -> Self {
        Self { min: cell.as_vec3(), max: (cell + 1).as_vec3() }
    }

    /// This box, moved by `offset`.
    pub fn moved(self, offset: Vec3) -> Self {
        Self { min: self.min + offset, max: self.max + offset }
    }

    /// Whether the two share some volume.
    pub fn overlaps(self, other: Self) -> bool {
        self.min.cmplt(other.max).all() && other.min.cmplt(self.max).all()
    }

    /// When this box first meets `other` as it moves by `motion`, if it does so before the end.
    pub fn sweep(self, motion: Vec3, other: Self) -> Option<Hit> {
        let offsets_that_overlap = Self { min: other.min - self.max, max: other.max - self.min };
        Ray { origin: Vec3::ZERO, direction: motion }.enters(offsets_that_overlap).filter(|hit| hit.time < 1.0)
    }
}

impl Ray {
    /// Where the ray first is inside `target`.
    pub fn enters(self, target: Aabb) -> Option<Hit> {
        let (mut entry, mut exit) = (Hit { time: f32::NEG_INFINITY, normal: IVec3::ZERO }, f32::INFINITY);
        for axis in 0..3 {
            let (low, high) = (target.min[axis] - self.origin[axis], target.max[axis] - self.origin[axis]);
            let speed = self.direction[axis];
            if speed == 0.0 {
                if low >= 0.0 || high <= 0.0 {
                    return None;
                }
                continue;
            }
            let (near, far, side) = if speed > 0.0 { (low, high, -1) } else { (high, low, 1) };
            if near / speed > entry.time {
                entry = Hit { time: near / speed, normal: IVec3::AXES[axis] * side };
            }
            exit = exit.min(far / speed);
        }
        (entry.time.max(0.0) < exit).then_some(if entry.time < 0.0 { INSIDE } else { entry })
    }

    /// The first cell along the ray that `is_solid`, up to the finite time `limit`.
    ///
    /// Here a cell owns its three lower faces, so that a ray cannot slip between two blocks.
    pub fn cast(self, limit: f32, is_solid: impl Fn(IVec3) -> bool) -> Option<(IVec3, Hit)> {
        let (mut cell, mut hit) = (self.origin.floor().as_ivec3(), INSIDE);
        while !is_solid(cell) {
            let exits = (0..3).filter(|&axis| self.direction[axis] != 0.0).map(|axis| {
                let forward = self.direction[axis] > 0.0;
                let wall = cell[axis] + i32::from(forward);
                let time = (wall as f32 - self.origin[axis]) / self.direction[axis];
                Hit { time, normal: IVec3::AXES[axis] * if forward { -1 } else { 1 } }
            });
            hit = exits.min_by(|a, b| a.time.total_cmp(&b.time)).filter(|next| next.time <= limit)?;
            cell -= hit.normal;
        }
        Some((cell, hit))
    }
}
