//! The golden scene of an animated skin: a tube of three bones that a morph target fattens.

use smalti_protocol::pack::{
    Animation, Camera, Curve, Error, Extent, Joint, Material, MorphTarget, NONE, Node, Pack, Primitive, Span, Tables,
    Track, Writer,
};
use smalti_render::glam::{Affine3A, Quat, Vec2, Vec3};
use smalti_render::{Arena, Executor, MeshSource};
use smalti_scene::Pose;
use smalti_service::Memory;

use super::Viewer;
use super::shapes::{ARENA_BYTES, Sheet, circle};
use super::stages::{camera, view_pack};
use crate::outcome::{Outcome, Stop};

const QUADS: [u32; 2] = [12, 24];
const VERTICES: usize = ((QUADS[0] + 1) * (QUADS[1] + 1)) as usize;
const BONE: f32 = 2.0;

pub fn pose(memory: &Memory<'_>, executor: &dyn Executor, view: Viewer<'_>) -> Outcome {
    let (mut space, mut words) = (memory.reserve(ARENA_BYTES)?, memory.reserve(ARENA_BYTES / 4)?);
    let tube = Sheet::new(&mut Arena::new(&mut space), QUADS, Vec2::ONE, |place| {
        let around = circle(place.x);
        let normal = Vec3::new(0.0, around.x, around.y);
        (Vec3::X * (3.0 * BONE * place.y) + normal * (0.6 - 0.4 * place.y), normal)
    })?;
    let pack = write(Writer::new(&mut words), &tube).map_err(Stop::failed)?;
    view_pack(pack, Pose { animation: Some(0), time: 0.7 }, memory, executor, view)
}

fn write<'a>(mut writer: Writer<'a>, tube: &Sheet<'_>) -> Result<Pack<'a>, Error> {
    let first = |len| Span { start: 0, len };
    let weights: [[f32; 4]; VERTICES] = core::array::from_fn(|vertex| {
        let [second, third] = [1.0, 2.0].map(|joint| (tube.positions[vertex][0] / BONE - joint + 0.5).clamp(0.0, 1.0));
        [1.0 - second, second - third, third, 0.0]
    });
    let bulge: [[f32; 3]; VERTICES] =
        core::array::from_fn(|vertex| (Vec3::from(tube.normals[vertex]) * weights[vertex][1]).into());
    let primitive = Primitive {
        mesh: writer.mesh(&MeshSource { deformable: true, ..tube.source() })?,
        material: 0,
        positions: writer.data(tube.positions)?,
        normals: writer.data(tube.normals)?,
        joints: writer.data(&[[0_u16, 1, 2, 0]; VERTICES])?,
        weights: writer.data(&weights)?,
        targets: first(1),
    };
    let target = MorphTarget { positions: writer.data(&bulge)?, normals: Span::EMPTY };

    let times = writer.data(&[0.0_f32, 1.0])?;
    let mut curve =
        |values: &[f32]| Ok::<_, Error>(Curve { interpolation: Curve::LINEAR, times, values: writer.data(values)? });
    let (translation, scale) = (curve(&[BONE, 0.0, 0.0, BONE, 0.0, 0.0])?, curve(&[1.0; 6])?);
    let mut bend = |node, angle| {
        let rotation = curve([Quat::IDENTITY, Quat::from_rotation_z(angle)].map(|key| key.to_array()).as_flattened())?;
        Ok::<_, Error>(Track { node, translation, rotation, scale, weights: Curve::default() })
    };
    let tracks = [bend(1, 1.7)?, bend(2, -2.2)?];

    let along = |bones: f32| Affine3A::from_translation(Vec3::X * bones * BONE);
    let nodes = [
        Node::new(NONE, Affine3A::from_translation(Vec3::new(-2.4, -1.2, 0.0)), Span::EMPTY),
        Node::new(0, along(1.0), Span::EMPTY),
        Node::new(1, along(1.0), Span::EMPTY),
        Node { joints: first(3), weights: writer.data(&[0.3_f32])?, ..Node::new(NONE, Affine3A::IDENTITY, first(1)) },
        Node::new(NONE, camera().to_world, Span::EMPTY),
    ];
    let tables = Tables {
        nodes: &nodes,
        primitives: &[primitive],
        materials: &[Material { flags: Material::VERTEX_COLORS | Material::DOUBLE_SIDED, ..Material::default() }],
        cameras: &[Camera::new(4, camera().lens)],
        joints: &[0, 1, 2].map(|node| Joint { node, inverse_bind: along(-(node as f32)).to_cols_array() }),
        targets: &[target],
        animations: &[Animation { duration: 1.0, tracks: first(2), ..Animation::default() }],
        tracks: &tracks,
        ..Tables::default()
    };
    writer.finish(&tables, Extent::default())
}
