//! Smalti's built-in model: a knot clad in glass tiles, standing on a round mosaic floor.
//!
//! It is made by code, with no heap, as an ordinary scene pack.
#![no_std]

mod floor;
mod glass;
mod knot;
mod tiles;

use glam::{Affine3A, Vec3};
use smalti_protocol::pack::{Camera, Error, Extent, Material, NONE, Node, Pack, Span, Tables, Writer};
use smalti_render::{Bounds, Lens};

use crate::tiles::Tiler;

/// The words that [`build`] needs. The pack is shorter: the rest is working space.
pub const WORDS: usize = 3 << 17;

const EYE: Vec3 = Vec3::new(1.5, 6.6, 13.0);
const TARGET: Vec3 = Vec3::new(0.0, 2.1, 0.0);
const LENS: Lens = Lens::Perspective { yfov: 0.68, near: 0.1, far: Some(100.0) };

/// Writes the scene at the start of `words`, whatever they hold.
///
/// # Errors
/// [`Error::Full`] if there are too few words; [`WORDS`] are enough.
pub fn build(words: &mut [u32]) -> Result<Pack<'_>, Error> {
    let mut writer = Writer::new(words);
    let texture = glass::write_texture(&mut writer)?;
    let lit = Material { texture: 0, flags: Material::VERTEX_COLORS, ..Material::default() };
    let materials = [lit, Material { flags: lit.flags | Material::UNLIT, ..lit }];

    let mut tiler = Tiler::new(&mut writer);
    knot::lay(&mut tiler)?;
    floor::lay(&mut tiler)?;
    let primitives = tiler.finish()?;

    let everything = Span { start: 0, len: primitives.len() as u32 };
    let viewpoint = smalti_render::Camera::look_at(EYE, TARGET, LENS).to_world;
    let tables = Tables {
        nodes: &[Node::new(NONE, Affine3A::IDENTITY, everything), Node::new(NONE, viewpoint, Span::EMPTY)],
        primitives: &primitives,
        materials: &materials,
        textures: &[texture],
        cameras: &[Camera::new(1, LENS)],
        ..Tables::default()
    };
    let reach = Vec3::splat(floor::RADIUS + 0.01);
    writer
        .finish(&tables, Extent::from(Bounds { min: -reach.with_y(floor::THICKNESS), max: reach.with_y(knot::HEIGHT) }))
}
