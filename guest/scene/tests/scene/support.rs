//! Small packs, and what their draws look like in the world.

use smalti_protocol::pack::{
    Animation, Camera, Curve, Extent, Joint, Material, MorphTarget, NONE, Node, Pack, Primitive, Span, Tables, Track,
    Writer,
};
use smalti_render::glam::{Affine3A, Quat, Vec3};
use smalti_render::{Draw, Lens, MeshSource, Sampler, Serial, TextureSource};
use smalti_scene::Scene;

pub const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
pub const FIRST: Span = Span { start: 0, len: 1 };
pub const LENS: Lens = Lens::Perspective { yfov: 1.0, near: 0.1, far: None };

pub fn moved(x: f32, y: f32, z: f32) -> Affine3A {
    Affine3A::from_translation(Vec3::new(x, y, z))
}

/// A pack in which each of `nodes` may draw primitive 0, a [`TRIANGLE`].
pub fn triangles(nodes: &[Node]) -> Vec<u32> {
    let mut words = vec![0; 1024 + 19 * nodes.len()];
    let mut writer = Writer::new(&mut words);
    let mesh = writer.mesh(&MeshSource { positions: &TRIANGLE, ..MeshSource::default() }).unwrap();
    let (primitives, materials) = (&[Primitive::rigid(mesh, 0)], &[Material::default()]);
    writer
        .finish(&Tables { nodes, primitives, materials, ..Tables::default() }, Extent::default())
        .unwrap()
        .words()
        .to_vec()
}

/// A pack that uses every table.
///
/// Node 0 is the root joint and node 1, one unit above it, the tip, which carries the camera. Node 2 draws a
/// [`TRIANGLE`]: its top corner follows the tip and its right corner both joints. A morph target, at half weight by
/// default, pushes the first corner along -X. In one second the animation turns the tip by a quarter about +X, and takes
/// the weight to 1.
pub fn rig() -> Vec<u32> {
    let mut words = vec![0; 4096];
    let mut writer = Writer::new(&mut words);
    let normals = [[0.0f32, 0.0, 1.0]; 3];
    let source = MeshSource { positions: &TRIANGLE, normals: &normals, deformable: true, ..MeshSource::default() };
    let mesh = writer.mesh(&source).unwrap();
    let texture = TextureSource { width: 2, height: 1, pixels: &[200; 8], sampler: Sampler::default() };
    let textures = &[writer.texture(&texture).unwrap()];
    let joint_numbers = writer.data(&[[0u16, 0, 0, 0], [0, 1, 0, 0], [1, 0, 0, 0]]).unwrap();
    let (walk, eye) = (writer.data(b"walk").unwrap(), writer.data(b"eye").unwrap());

    let mut floats = |values: &[f32]| writer.data(values).unwrap();
    let primitives = &[Primitive {
        positions: floats(TRIANGLE.as_flattened()),
        normals: floats(normals.as_flattened()),
        joints: joint_numbers,
        weights: floats(&[1.0, 0.0, 0.0, 0.0, 0.5, 0.5, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0]),
        targets: FIRST,
        ..Primitive::rigid(mesh, 0)
    }];
    let targets = &[MorphTarget { positions: floats(&[-2.0, 0., 0., 0., 0., 0., 0., 0., 0.]), normals: Span::EMPTY }];
    let nodes = &[
        Node::new(NONE, Affine3A::IDENTITY, Span::EMPTY),
        Node::new(0, moved(0.0, 1.0, 0.0), Span::EMPTY),
        Node {
            joints: Span { start: 0, len: 2 },
            weights: floats(&[0.5]),
            ..Node::new(NONE, moved(9.0, 9.0, 9.0), FIRST)
        },
    ];
    let mut curve = |times: &[f32], values: &[f32]| Curve {
        interpolation: Curve::LINEAR,
        times: floats(times),
        values: floats(values),
    };
    let turn = [Quat::IDENTITY, Quat::from_rotation_x(std::f32::consts::FRAC_PI_2)].map(|it| it.to_array());
    let tracks = &[
        Track {
            node: 1,
            translation: curve(&[0.0], &[0.0, 1.0, 0.0]),
            rotation: curve(&[0.0, 1.0], turn.as_flattened()),
            scale: curve(&[0.0], &[1.0; 3]),
            ..Track::default()
        },
        Track { node: 2, weights: curve(&[0.0, 1.0], &[0.0, 1.0]), ..Track::default() },
    ];
    let joint = |node, height: f32| Joint { node, inverse_bind: moved(0.0, -height, 0.0).to_cols_array() };
    let tables = Tables {
        nodes,
        primitives,
        materials: &[Material { texture: 0, ..Material::default() }],
        textures,
        cameras: &[Camera { node_name: eye, ..Camera::new(1, LENS) }],
        joints: &[joint(0, 0.0), joint(1, 1.0)],
        targets,
        animations: &[Animation {
            name: walk,
            duration: 1.0,
            tracks: Span { start: 0, len: 2 },
            ..Animation::default()
        }],
        tracks,
    };
    writer.finish(&tables, Extent::default()).unwrap().words().to_vec()
}

/// Loads a pack into exactly the memory that it asks for, at an odd address, and filled with rubbish.
pub fn with_scene(words: &[u32], test: impl FnOnce(&mut Scene)) {
    let pack = Pack::open(words).unwrap();
    let mut memory = vec![0xa5; 1 + Scene::bytes_needed(&pack)];
    test(&mut Scene::new(pack, &mut memory[1..]).unwrap());
}

/// The draws that are left for a camera at `eye` that looks down -Z.
pub fn draws_from<'a>(scene: &'a mut Scene, eye: Vec3) -> &'a [Draw<'a>] {
    scene.draws(&smalti_render::Camera::look_at(eye, eye - Vec3::Z, LENS), 1.0, &Serial)
}
