//! A pack with every kind of record, in which any words are changed: it is refused, or it poses and draws.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use libfuzzer_sys::fuzz_target;
use smalti_fuzz::{MEMORY_BYTES, Number, Script, Word};
use smalti_protocol::pack::*;
use smalti_protocol::request::{Draw, SetCamera, SetPicture, SetPose, Shading, UploadScene, Viewpoint};
use smalti_render::glam::{Affine3A, Vec3};
use smalti_render::{Backend, Lens, MeshSource, TextureSource, Topology};

#[derive(Arbitrary, Debug)]
enum Change {
    Set(u16, Word),
    Add(u16, i8),
    Flip(u16, u8),
    Copy(u16, u16),
}

#[derive(Arbitrary, Debug)]
struct Input {
    time: Number,
    choices: [bool; 4],
    cut: Option<u8>,
    changes: Vec<Change>,
}

fn sound_pack() -> Result<Vec<u32>, Error> {
    let mut words = vec![0; 1 << 14];
    let mut writer = Writer::new(&mut words);
    let corners = &[[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [-1.0, 1.0, 0.5]];
    let quad = MeshSource {
        topology: Topology::Triangles,
        positions: corners,
        normals: &[[0.0, 0.0, 1.0]; 4],
        uvs: &[[0.0, 0.0], [9.0, 0.0], [9.0, 9.0], [0.0, 9.0]],
        colors: &[[200, 150, 100, 180]; 4],
        indices: &[0, 1, 2, 0, 2, 3],
        reorder: true,
        deformable: false,
    };
    let pixels = &Vec::from_iter((0..48).map(|byte| byte * 5));
    let texture = writer.texture(&TextureSource { width: 4, height: 3, pixels, sampler: Default::default() })?;
    let (positions, normals) = (writer.data(corners)?, writer.data(quad.normals)?);
    let moving = Primitive {
        positions,
        normals,
        joints: writer.data(&[[0_u16, 1, 0, 0]; 4])?,
        weights: writer.data(&[[0.5_f32, 0.5, 0.0, 0.0]; 4])?,
        targets: Span { start: 0, len: 1 },
        ..Primitive::rigid(writer.mesh(&MeshSource { deformable: true, ..quad })?, 0)
    };
    let plain = MeshSource { normals: &[], colors: &[], reorder: false, ..quad };
    let primitives = [
        moving,
        Primitive::rigid(writer.mesh(&plain)?, 1),
        Primitive::rigid(writer.mesh(&MeshSource { topology: Topology::Lines, ..plain })?, 2),
    ];
    let times = writer.data(&[0.0_f32, 1.0])?;
    let mut curve = |interpolation, floats| {
        Ok::<_, Error>(Curve { interpolation, times, values: writer.data(&vec![0.5_f32; floats])? })
    };
    let (translation, rotation, scale) = (curve(Curve::CUBIC, 18)?, curve(Curve::LINEAR, 8)?, curve(Curve::STEP, 6)?);
    let tracks = [Track { node: 1, translation, rotation, scale, weights: curve(Curve::LINEAR, 2)? }];
    let [first, both, others] = [(0, 1), (0, 2), (1, 2)].map(|(start, len)| Span { start, len });
    let name = writer.data(b"name")?;
    let textured = |flags| Material { texture: 0, flags, ..Material::default() };
    let tables = Tables {
        nodes: &[
            Node::new(NONE, Affine3A::IDENTITY, others),
            Node { joints: both, weights: writer.data(&[0.25_f32])?, ..Node::new(0, Affine3A::IDENTITY, first) },
            Node::new(NONE, Affine3A::from_translation(Vec3::Z * 3.0), Span::EMPTY),
        ],
        primitives: &primitives,
        materials: &[textured(Material::VERTEX_COLORS), textured(Material::BLEND), textured(Material::MASK)],
        textures: &[texture],
        cameras: &[Camera { name, ..Camera::new(2, Lens::Perspective { yfov: 1.0, near: 0.1, far: None }) }],
        joints: &[0, 1].map(|node| Joint { node, inverse_bind: Affine3A::IDENTITY.to_cols_array() }),
        targets: &[MorphTarget { positions, normals }],
        animations: &[Animation { name, duration: 1.0, extent: Extent::default(), tracks: first }],
        tracks: &tracks,
    };
    Ok(writer.finish(&tables, Extent::default())?.words().to_vec())
}

fuzz_target!(|input: Input| {
    static SOUND: LazyLock<Vec<u32>> = LazyLock::new(|| sound_pack().unwrap());
    let mut words = SOUND.clone();
    let at = |place: u16| usize::from(place) % SOUND.len();
    for change in &input.changes {
        match *change {
            Change::Set(place, word) => words[at(place)] = word.bits(),
            Change::Add(place, step) => words[at(place)] = words[at(place)].wrapping_add_signed(step.into()),
            Change::Flip(place, bit) => words[at(place)] ^= 1 << (bit % 32),
            Change::Copy(from, to) => words[at(to)] = words[at(from)],
        }
    }
    words.truncate(words.len() - usize::from(input.cut.unwrap_or(0)));

    let [is_animated, is_orbit, is_phong, is_wide] = input.choices;
    let (mut script, shading) = (Script::default(), if is_phong { Shading::Phong } else { Shading::Gouraud });
    script.ask(SetPicture { width: 20, height: 12, shading, ..Default::default() }, &[]);
    script.ask(UploadScene, &words);
    script.ask(
        SetCamera { viewpoint: if is_orbit { Viewpoint::Orbit } else { Viewpoint::Default }, ..SetCamera::ORBIT },
        &[],
    );
    script.ask(SetPose { animation: if is_animated { 0 } else { NONE }, time: input.time.value(), step: 0.0 }, &[]);
    script.ask(Draw { frames: 1, traced_jobs: 0 }, &[]);
    let replies = script.play(if is_wide { Backend::widest() } else { Backend::SCALAR }, MEMORY_BYTES);
    assert_eq!(replies.len(), 5);
});
