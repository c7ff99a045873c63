//! Skins, morph targets and animation.

use smalti_protocol::pack::Pack;
use smalti_render::glam::{Affine3A, Vec3, vec3};
use smalti_render::{Bounds, Serial};
use smalti_scene::{CameraChoice, Error, Pose, Scene, Survey};

use crate::support::{draws_from, rig, with_scene};

/// The world position and normal of each corner of the rig's triangle, and whether its draw mirrors.
fn corners(scene: &mut Scene) -> (Vec<Vec3>, Vec<Vec3>, bool) {
    let [draw] = draws_from(scene, Vec3::Z) else { panic!("the rig has one draw") };
    let normals = draw.transform.matrix3.inverse().transpose();
    let (positions, normals) =
        draw.mesh.vertices().map(|it| (draw.transform.transform_point3(it.position), normals * it.normal)).unzip();
    (positions, normals, draw.transform.matrix3.determinant() < 0.0)
}

#[track_caller]
fn assert_near(found: &[Vec3], expected: [Vec3; 3]) {
    assert!(found.iter().zip(expected).all(|(a, b)| a.abs_diff_eq(b, 3e-3)), "{found:?} is not {expected:?}");
}

#[test]
fn at_rest_default_weights_apply_and_a_skin_ignores_its_node() {
    with_scene(&rig(), |scene| {
        assert_near(&corners(scene).0, [Vec3::NEG_X, Vec3::X, Vec3::Y]);
        assert_eq!(scene.bounds(), Bounds { min: Vec3::NEG_X, max: vec3(1.0, 1.0, 0.0) });
    });
}

#[test]
fn an_animation_moves_joints_weights_and_cameras_and_can_be_left() {
    with_scene(&rig(), |scene| {
        let (animation, eye) = (scene.pack().find_animation("walk"), scene.pack().find_camera("eye").unwrap());
        for time in [1.0, 5.0] {
            scene.set_pose(Pose { animation, time }).unwrap();
            let (positions, normals, _) = corners(scene);
            assert_near(&positions, [vec3(-2.0, 0.0, 0.0), vec3(1.0, 0.5, -0.5), Vec3::Y]);
            assert_near(&normals, [Vec3::Z, vec3(0.0, -1.0, 1.0).normalize(), Vec3::NEG_Y]);
        }
        let camera = scene.camera(CameraChoice::Index(eye), &Serial).unwrap();
        assert!(camera.to_world.transform_point3(Vec3::NEG_Z).abs_diff_eq(vec3(0.0, 2.0, 0.0), 1e-6));

        scene.set_pose(Pose::default()).unwrap();
        assert_near(&corners(scene).0, [Vec3::NEG_X, Vec3::X, Vec3::Y]);
    });
}

#[test]
fn a_mirrored_skeleton_flips_the_winding_and_keeps_normals_outwards() {
    with_scene(&rig(), |scene| {
        assert!(!corners(scene).2);
        scene.set_transform(0, Affine3A::from_scale(vec3(1.0, 2.0, -1.0))).unwrap();
        let (positions, normals, mirrors) = corners(scene);
        assert_near(&positions, [Vec3::NEG_X, Vec3::X, vec3(0.0, 2.0, 0.0)]);
        assert_near(&normals, [Vec3::NEG_Z; 3]);
        assert!(mirrors);
    });
}

#[test]
fn a_survey_holds_the_whole_animation() {
    let words = rig();
    let pack = Pack::open(&words).unwrap();
    let mut memory = vec![0; Survey::bytes_needed(&pack)];
    let during = Survey::new(pack, &[], &mut memory).unwrap().during(0);
    assert!(during.min.abs_diff_eq(vec3(-2.0, 0.0, -0.5), 1e-6) && during.max == vec3(1.0, 1.0, 0.0), "{during:?}");
}

#[test]
fn what_the_pack_lacks_is_an_error() {
    with_scene(&rig(), |scene| {
        assert_eq!((scene.pack().find_camera("ey"), scene.pack().find_animation("walks")), (None, None));
        let missing = |what, index, count| Some(Error::Missing { what, index, count });
        assert_eq!(scene.set_pose(Pose { animation: Some(1), time: 0.0 }).err(), missing("animation", 1, 1));
        assert_eq!(scene.camera(CameraChoice::Index(1), &Serial).err(), missing("camera", 1, 1));
        assert_eq!(scene.set_transform(3, Affine3A::IDENTITY).err(), missing("node", 3, 3));
    });
}
