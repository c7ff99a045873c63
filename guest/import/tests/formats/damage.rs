//! Randomly damaged files give an error or a sound model, and never a panic.

use smalti_import::Model;

use crate::support::*;
use crate::{gltf, obj, ply, stl, vox};

fn assert_sound(model: &Model) {
    assert!(!corners(model).is_empty());
    for primitive in model.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        let lengths = [primitive.normals.len(), primitive.uvs.len(), primitive.colors.len(), primitive.joints.len()];
        assert!(lengths.iter().all(|&length| length == 0 || length == primitive.positions.len()));
        assert!(primitive.positions.as_flattened().iter().all(|number| number.is_finite()));
        assert_eq!(model.materials[primitive.material].texture.is_some(), !primitive.uvs.is_empty());
    }
}

#[test]
fn no_damage_causes_a_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, whole) in [
        ("a.glb", gltf::animated().glb()),
        ("a.glb", gltf::with_meshopt().glb()),
        ("a.obj", obj::SQUARE.into()),
        ("a.stl", stl::TEXT.into()),
        ("a.stl", stl::binary(b"", 1, 0)),
        ("a.ply", ply::square().into()),
        ("a.ply", ply::binary("little", "\n")),
        ("a.vox", vox::scene()),
    ] {
        for _ in 0..400 {
            let mut bytes = whole.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..bytes.len());
                match random.u8(..20) {
                    0 => bytes.truncate(at + 1),
                    1..4 => bytes[at] = random.u8(..),
                    // Another digit keeps the syntax, and so reaches the checks behind the parser.
                    _ => bytes[at..]
                        .iter_mut()
                        .filter(|b| b.is_ascii_digit())
                        .take(1)
                        .for_each(|b| *b = random.u8(b'0'..=b'9')),
                }
            }
            match load_files(&[(name, &bytes)]) {
                Ok(model) => assert_sound(&model),
                Err(error) => assert_ne!(error.cause, "the file is damaged", "{}", bytes.escape_ascii()),
            }
        }
    }
}
