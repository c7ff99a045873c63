//! A software 3D pipeline with no heap, no OS and the same pixels on every machine and core count.
//!
//! The caller lends the memory ([`Workspace`]) and the cores ([`Executor`]). Less of either makes a frame slower,
//! never different.
//!
//! ```
//! use smalti_render::{Backend, Camera, Draw, Frame, MeshSource, Serial, Standard, Surface, Workspace};
//!
//! let source = MeshSource { positions: &[[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.0, 0.0]], ..Default::default() };
//! let mut words = [0; 256];
//! let mesh = source.prepare(&mut words, &mut [])?;
//! let orange = Standard { color: [255, 140, 0, 255], ..Standard::DEFAULT };
//! let draws = [Draw::new(mesh, &orange)];
//!
//! let (mut memory, mut pixels) = ([0; 96 * 1024], [0; 80 * 60]);
//! let mut surface = Surface::new(&mut pixels, 80, 60, 80)?;
//! let mut workspace = Workspace::new(&mut memory, Backend::widest());
//! workspace.render(&Frame::new(Camera::framing(mesh.bounds()), &draws), &Serial, &mut surface)?;
//! assert_ne!(surface.row(30)[40], surface.row(0)[0]);
//! # Ok::<(), smalti_render::Error>(())
//! ```
//!
//! Space is right-handed, counter-clockwise is the front, and colours are display-encoded throughout.
//! For looks beyond [`Standard`], see [`shader`].
#![no_std]
#![deny(missing_docs)]

mod arena;
mod bounds;
mod camera;
mod draw;
mod error;
mod executor;
mod frustum;
mod lanes;
mod material;
mod mesh;
mod pipeline;
mod rect;
pub mod shader;
mod standard;
mod surface;
mod texture;
mod workspace;

pub use arena::Arena;
pub use bounds::Bounds;
pub use camera::{Camera, Lens};
pub use draw::{Alpha, Cull, Draw, Frame, Samples, State, Stats};
pub use error::Error;
pub use executor::{Executor, JobRecord, Serial, Stage, for_each};
pub use frustum::Frustum;
pub use glam;
pub use lanes::{Backend, UnknownBackend};
pub use material::Material;
pub use mesh::{MAX_PRIMITIVES, Mesh, MeshSource, MeshVertex, Topology};
pub use pipeline::{TILE_SIZE, draw_order};
pub use rect::Rect;
pub use shader::Shader;
pub use standard::{Fog, Shading, Standard};
pub use surface::{MAX_PICTURE_SIZE, Surface};
pub use texture::{DepthTexture, Filter, Lod, MAX_TEXTURE_SIZE, Sampler, Texture, TextureSource, Wrap};
pub use workspace::{TargetError, Workspace};
