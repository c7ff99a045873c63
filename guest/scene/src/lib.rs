//! Turns a scene pack, a pose and a camera into the draws of a frame, in memory that the caller lends.
//!
//! Whatever neither the camera nor the pose changes is worked out once, by [`Scene::new`].

#![cfg_attr(not(test), no_std)]
#![deny(missing_docs)]

mod curve;
mod deform;
mod draws;
mod groups;
mod hierarchy;
mod materials;
mod measure;
mod scene;

use smalti_render::Arena;

pub use materials::{point_size, standard, state};
pub use measure::{Source, Survey};
pub use scene::{CameraChoice, Error, MAX_DRAWS, Pose, Scene};

/// The room that `count` values take in an arena, with their alignment.
fn bytes_for<T>(count: u64) -> u64 {
    count.saturating_mul(size_of::<T>() as u64).saturating_add(align_of::<T>() as u64)
}

/// Moves the first `count` of `items`, which has that many, into the arena.
fn collect<'m, T>(arena: &mut Arena<'m>, count: usize, mut items: impl Iterator<Item = T>) -> Option<&'m mut [T]> {
    arena.filled(count, |_| items.next().expect("the items were counted"))
}
