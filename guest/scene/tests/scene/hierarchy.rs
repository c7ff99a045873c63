//! Placing, culling and framing nodes.

use smalti_protocol::pack::{NONE, Node, Pack, Span};
use smalti_render::glam::{Affine3A, Vec3, vec3};
use smalti_render::{Camera, Serial, Shading};
use smalti_scene::{CameraChoice, Error, Scene, Source, Survey};

use crate::support::{FIRST, TRIANGLE, draws_from, moved, triangles, with_scene};

/// Under one root, three branches a hundred units apart along X, each a column of twenty triangles.
fn three_columns() -> Vec<u32> {
    let mut nodes = vec![Node::new(NONE, moved(0.0, 0.0, -50.0), Span::EMPTY)];
    for x in [0.0, 100.0, 200.0] {
        let branch = nodes.len() as u32;
        nodes.push(Node::new(0, moved(x, 0.0, 0.0), Span::EMPTY));
        nodes.extend((0..20).map(|y| Node::new(branch, moved(0.0, y as f32, 0.0), FIRST)));
    }
    triangles(&nodes)
}

fn places(scene: &mut Scene, eye: Vec3) -> Vec<Vec3> {
    draws_from(scene, eye).iter().map(|draw| draw.transform.translation.into()).collect()
}

fn column(x: f32) -> Vec<Vec3> {
    (0..20).map(|y| vec3(x, y as f32, -50.0)).collect()
}

#[test]
fn branches_out_of_sight_are_left_out_and_the_order_stays() {
    with_scene(&three_columns(), |scene| {
        assert_eq!(places(scene, vec3(100.0, 0.0, 500.0)), [column(0.0), column(100.0), column(200.0)].concat());
        for x in [0.0, 100.0, 200.0] {
            assert_eq!(places(scene, vec3(x, 0.0, 0.0)), column(x));
        }
        assert_eq!(places(scene, vec3(0.0, 0.0, -60.0)), []);
    });
}

#[test]
fn bounds_follow_a_node_that_is_moved() {
    with_scene(&three_columns(), |scene| {
        assert_eq!(places(scene, Vec3::ZERO), column(0.0));
        scene.set_transform(43, moved(5.0, 0.0, 0.0)).unwrap();
        assert_eq!(places(scene, Vec3::ZERO), [column(0.0), column(5.0)].concat());
        scene.set_transform(23, moved(-100.0, 0.0, 0.0)).unwrap();
        assert_eq!(places(scene, Vec3::ZERO).len(), 60);
    });
}

#[test]
fn the_shading_reaches_every_draw() {
    with_scene(&three_columns(), |scene| {
        for shading in [Shading::Phong, Shading::Unlit, Shading::Gouraud] {
            scene.set_shading(shading);
            let draws = draws_from(scene, Vec3::ZERO);
            assert!(
                draws.len() == 20 && draws.iter().all(|draw| draw.material.as_standard().unwrap().shading == shading)
            );
        }
    });
}

#[test]
fn a_survey_finds_the_box_of_vertices_and_not_of_turned_boxes() {
    let words = triangles(&[Node::new(NONE, Affine3A::from_rotation_z(std::f32::consts::FRAC_PI_4), FIRST)]);
    let pack = Pack::open(&words).unwrap();
    let mut memory = vec![0; Survey::bytes_needed(&pack)];
    let exact = Survey::new(pack, &[Source::new(&TRIANGLE)], &mut memory).unwrap().at_rest();
    assert!((exact.max.y - 0.5f32.sqrt()).abs() < 1e-6, "{exact:?}");
    with_scene(&words, |scene| {
        assert!(scene.bounds().max.y > 1.4);
        assert_eq!(scene.camera(CameraChoice::Default, &Serial), Ok(Camera::framing(scene.bounds())));
    });
}

#[test]
fn a_long_chain_and_an_empty_scene_load() {
    let chain: Vec<_> =
        (0..50_000u32).map(|index| Node::new(index.wrapping_sub(1), moved(0.0, 0.0, -1.0), FIRST)).collect();
    with_scene(&triangles(&chain), |scene| {
        assert_eq!(places(scene, Vec3::ZERO).last(), Some(&vec3(0.0, 0.0, -50_000.0)))
    });
    with_scene(&triangles(&[]), |scene| {
        assert_eq!(places(scene, Vec3::ZERO), []);
        assert_eq!(scene.camera(CameraChoice::Default, &Serial).unwrap().validate(), Ok(()));
    });
}

#[test]
fn too_little_memory_is_refused_with_the_amount() {
    let words = three_columns();
    let pack = Pack::open(&words).unwrap();
    let needed = Scene::bytes_needed(&pack);
    assert_eq!(Scene::new(pack, &mut vec![0; needed - 1]).err(), Some(Error::Full { needed, capacity: needed - 1 }));
}
