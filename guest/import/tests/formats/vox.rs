use dot_vox::{Color, Dict, DotVoxData, Frame, SceneNode, ShapeModel, Size, Voxel};
use glam::Vec3;

use crate::support::*;

fn dict(pairs: &[(&str, &str)]) -> Dict {
    pairs.iter().map(|&(key, value)| (key.into(), value.into())).collect()
}

fn transform(attributes: &[(&str, &str)], frame: &[(&str, &str)], child: u32) -> SceneNode {
    SceneNode::Transform { attributes: dict(attributes), frames: vec![Frame::new(dict(frame))], child, layer_id: 0 }
}

fn shape() -> SceneNode {
    SceneNode::Shape { attributes: Dict::new(), models: vec![ShapeModel { model_id: 0, attributes: Dict::new() }] }
}

/// A column of two voxels, of palette entries 0 and 1.
fn column(scenes: Vec<SceneNode>, materials: Vec<dot_vox::Material>) -> Vec<u8> {
    let voxels = (0..2).map(|z| Voxel { x: 0, y: 0, z, i: z }).collect();
    let models = vec![dot_vox::Model { size: Size { x: 1, y: 1, z: 2 }, voxels }];
    let palette = (0..=255).map(|r| Color { r, g: 7, b: 0, a: 255 }).collect();
    let file =
        DotVoxData { version: 150, index_map: Vec::new(), models, palette, materials, scenes, layers: Vec::new() };
    let mut bytes = Vec::new();
    file.write_vox(&mut bytes).unwrap();
    bytes
}

/// The column twice: hidden, and laid along X and moved.
pub fn scene() -> Vec<u8> {
    let group = SceneNode::Group { attributes: Dict::new(), children: vec![2, 3] };
    let laid = transform(&[], &[("_r", "2"), ("_t", "10 0 0")], 4);
    column(vec![transform(&[], &[], 1), group, transform(&[("_hidden", "1")], &[], 4), laid, shape()], Vec::new())
}

#[test]
fn exposed_faces_stand_upright_and_face_outwards() {
    let model = load("a.vox", column(Vec::new(), Vec::new()));
    assert_eq!(bounds(&model), [Vec3::new(0.0, -1.0, -1.0), Vec3::new(1.0, 1.0, 0.0)]);
    let (corners, areas) = (corners(&model), areas(&model));
    let volume: f32 = corners.chunks(3).zip(&areas).map(|(triangle, area)| triangle[0].dot(*area)).sum::<f32>() / 3.0;
    assert_eq!((areas.len(), volume), (20, 2.0));
    assert_eq!(first(&model).colors.last(), Some(&[1, 7, 0, 255]));
}

#[test]
fn the_scene_graph_turns_moves_and_hides() {
    assert_eq!(bounds(&load("a.vox", scene())), [Vec3::new(9.0, 0.0, -1.0), Vec3::new(11.0, 1.0, 0.0)]);
}

#[test]
fn glass_is_blended_and_hides_nothing() {
    let glass = dot_vox::Material { id: 2, properties: dict(&[("_type", "_glass"), ("_trans", "0.5")]) };
    let model = load("a.vox", column(Vec::new(), vec![glass]));
    let [solid, glass] = &model.meshes[0].primitives[..] else { panic!("{model:?}") };
    assert_eq!((solid.indices.len(), glass.indices.len(), glass.colors[0]), (36, 30, [1, 7, 0, 128]));
}

#[test]
fn faults_are_named() {
    assert_refused("a.vox", column(vec![transform(&[], &[], 0)], Vec::new()), "cycle");
    assert_refused("a.vox", column(vec![transform(&[], &[("_r", "3")], 1), shape()], Vec::new()), "rotation");
    assert_refused("a.vox", &scene()[..100], "cut short");
}
