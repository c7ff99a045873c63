//! Small models made by code, and their packs.

use std::f32::consts::TAU;

use smalti::Content;
use smalti::pack::{self, Packed};
use smalti_import::*;
use smalti_render::glam::{Affine3A, Quat, Vec3, vec3};

pub fn content(model: &Model) -> Content {
    Content::Pack(Packed { words: pack::build(model).unwrap(), warnings: Vec::new() })
}

/// Adds a node that draws one primitive in a material of its own.
fn add(model: &mut Model, primitive: Primitive, material: Material, place: Affine3A) -> &mut Node {
    let primitive = Primitive { material: model.materials.len(), ..primitive };
    model.materials.push(material);
    model.meshes.push(Mesh { primitives: vec![primitive] });
    let mesh = Some(model.meshes.len() - 1);
    model.nodes.push_mut(Node { transform: Transform::Matrix(place), mesh, ..Node::default() })
}

/// A surface of `steps` by `steps` quads, with `at` giving the position and normal for each u and v from 0 to 1.
fn sheet(steps: u32, at: impl Fn(f32, f32) -> (Vec3, Vec3)) -> Primitive {
    let grid = |count: u32| (0..count).flat_map(move |v| (0..count).map(move |u| (u, v)));
    let places = || grid(steps + 1).map(|(u, v)| [u, v].map(|step| step as f32 / steps as f32));
    let quad = |(u, v)| [0, 1, steps + 2, 0, steps + 2, steps + 1].map(|corner| v * (steps + 1) + u + corner);
    Primitive {
        positions: places().map(|[u, v]| at(u, v).0.into()).collect(),
        normals: places().map(|[u, v]| at(u, v).1.into()).collect(),
        uvs: places().map(|place| place.map(|it| it * 3.0 - 1.0)).collect(),
        indices: grid(steps).flat_map(quad).collect(),
        ..Primitive::default()
    }
}

fn square(steps: u32) -> Primitive {
    sheet(steps, |u, v| (vec3(u - 0.5, v - 0.5, 0.0), Vec3::Z))
}

fn ball() -> Primitive {
    sheet(6, |u, v| {
        let normal = Quat::from_rotation_y(u * TAU) * Quat::from_rotation_x((0.5 - v) * TAU / 2.0) * Vec3::Z;
        (normal * 0.5, normal)
    })
}

fn tint(red: u8, green: u8, blue: u8) -> Material {
    Material { color: [red, green, blue, 255], ..Material::default() }
}

fn looking_down_z(model: &mut Model, z: f32, lens: Lens) {
    model.cameras.push(Camera { name: "front".into(), node_name: String::new(), node: model.nodes.len(), lens });
    model.nodes.push(Node { transform: Transform::Matrix(Affine3A::from_translation(Vec3::Z * z)), ..Node::default() });
}

/// Four columns by three rows of things, which together use all that a pack can hold.
///
/// The stored pack of format version 1 was made from this, so it must not change.
pub fn sampler() -> Model {
    let mut model = Model::default();
    let cell =
        |index: u8| Affine3A::from_translation(vec3(f32::from(index % 4) - 1.5, 1.0 - f32::from(index / 4), 0.0) * 1.1);
    let texel = |at: u8| [at % 6 * 50, at / 6 * 80, 255 - at * 9, if at.is_multiple_of(5) { 40 } else { 255 }];
    model.images.push(Image { width: 6, height: 4, pixels: (0..24).flat_map(texel).collect() });
    let samplers = [
        Sampler::default(),
        Sampler { wrap_u: Wrap::Clamp, wrap_v: Wrap::Mirror, mag: Filter::Nearest, min: Filter::Nearest, mip: None },
    ];
    model.textures.extend(samplers.map(|sampler| Texture { image: 0, sampler }));
    let textured = |texture, alpha| Material { texture: Some(texture), alpha, ..Material::default() };

    add(&mut model, square(1), textured(0, Alpha::Opaque), cell(0));
    add(&mut model, square(1), Material { unlit: true, ..textured(1, Alpha::Mask(0.5)) }, cell(1));
    add(
        &mut model,
        square(1),
        Material { color: [255, 255, 120, 160], ..textured(0, Alpha::Blend) },
        cell(2) * Affine3A::from_translation(vec3(0.3, -0.3, 0.6)),
    );
    add(&mut model, ball(), tint(230, 90, 60), cell(3));
    add(&mut model, ball(), tint(90, 200, 90), cell(4) * Affine3A::from_scale(vec3(-1.0, 0.6, 1.0)));
    add(&mut model, Primitive { normals: Vec::new(), ..ball() }, tint(90, 120, 240), cell(5));
    let colors = vec![[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]];
    let turned = cell(6) * Affine3A::from_rotation_y(2.6);
    add(&mut model, Primitive { colors, ..square(1) }, Material { double_sided: true, ..Material::default() }, turned);
    for (index, topology) in [(7, Topology::Lines), (8, Topology::Points)] {
        let wires = Primitive { topology, normals: Vec::new(), ..square(1) };
        add(
            &mut model,
            wires,
            Material { unlit: true, ..tint(255, 255, 0) },
            cell(index) * Affine3A::from_rotation_z(0.2),
        );
    }

    let mut bending = square(2);
    let swell = MorphTarget {
        positions: bending.positions.iter().map(|&[x, ..]| [x * 0.6, 0.0, 0.0]).collect(),
        normals: Vec::new(),
    };
    bending.joints = vec![[0, 1, 0, 0]; bending.positions.len()];
    bending.weights = bending.positions.iter().map(|&[_, y, _]| [0.5 - y, 0.5 + y, 0.0, 0.0]).collect();
    bending.targets = vec![swell];
    let node = add(&mut model, bending, textured(0, Alpha::Opaque), Affine3A::IDENTITY);
    (node.skin, node.weights) = (Some(0), vec![0.3]);
    let root = model.nodes.len();
    let tip = Transform::Parts { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };
    model.nodes.push(Node { transform: Transform::Matrix(cell(10)), ..Node::default() });
    model.nodes.push(Node { parent: Some(root), transform: tip, ..Node::default() });
    model.skins.push(Skin { joints: vec![root, root + 1], inverse_binds: vec![Affine3A::IDENTITY; 2] });
    let channel = |node, property, interpolation, values: &[f32]| Channel {
        node,
        property,
        interpolation,
        times: vec![0.0, 1.0],
        values: values.into(),
    };
    let channels = vec![
        channel(root + 1, Property::Rotation, Interpolation::Linear, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.6, 0.8]),
        channel(root + 1, Property::Scale, Interpolation::Step, &[0.8, 1.0, 1.0, 1.0, 1.0, 1.0]),
        channel(root - 1, Property::Weights, Interpolation::Cubic, &[0.0, 0.0, 2.0, 0.0, 1.0, 0.0]),
    ];
    model.animations.push(Animation { name: "bend".into(), channels });
    looking_down_z(&mut model, 5.0, Lens::Perspective { yfov: 0.7, near: 0.5, far: None });
    model
}

/// A corridor whose walls cross all six planes of its camera and reach behind it, with two squares at one depth.
pub fn corridor() -> Model {
    let mut model = Model::default();
    let colors = vec![[255, 60, 0, 255], [0, 255, 60, 255], [60, 0, 255, 255], [255; 4]];
    for side in 0..4u8 {
        let turn = Affine3A::from_rotation_z(0.3 + f32::from(side) * TAU / 4.0);
        // The first wall is so close that the near plane cuts it within the picture.
        let below = Vec3::NEG_Y * if side == 0 { 0.3 } else { 1.5 };
        let wall =
            Affine3A::from_scale_rotation_translation(vec3(3.0, 20.0, 1.0), Quat::from_rotation_x(-TAU / 4.0), below);
        add(&mut model, Primitive { colors: colors.clone(), ..square(1) }, Material::default(), turn * wall);
    }
    for material in [tint(0, 200, 0), tint(255, 0, 0)] {
        add(&mut model, square(1), material, Affine3A::from_translation(vec3(0.0, 0.5, -4.0)));
    }
    looking_down_z(&mut model, 0.0, Lens::Perspective { yfov: 1.2, near: 1.0, far: Some(6.0) });
    model
}
