//! A voxel world to walk in, with no heap: terrain from a seed, chunk meshes, collision and a player.
//!
//! ```
//! use smalti_render::Serial;
//! use smalti_world::{Walk, World};
//!
//! let mut memory = vec![0; World::RECOMMENDED_BYTES];
//! let mut world = World::new(&mut memory, World::DEFAULT_SEED, &Serial)?;
//! Walk::default().advance(&mut world);
//! let draws = world.frame(&Serial, |frame| frame.draws.len()); // or hand the frame to a renderer
//! assert!(draws > 100);
//! # Ok::<(), smalti_world::TooLittleMemory>(())
//! ```
#![no_std]

mod block;
mod chunks;
mod collide;
mod grid;
mod mesher;
mod noise;
mod player;
mod pool;
mod scenery;
mod sky;
mod terrain;
mod textures;
mod walk;
mod world;

pub use block::Block;
pub use chunks::VIEW_DISTANCE;
pub use collide::{Aabb, Hit, Ray};
pub use grid::{CHUNK, Grid, HEIGHT, SEA_LEVEL, WIDTH, cells_between};
pub use player::{Controls, Player};
pub use pool::MeshStats;
pub use walk::Walk;
pub use world::{TooLittleMemory, World};
