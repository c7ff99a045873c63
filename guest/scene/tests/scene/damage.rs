//! A pack is not trusted.

use smalti_protocol::pack::{Error, Extent, NONE, Node, Pack, Span, Tables, VERSION, Writer};
use smalti_render::Serial;
use smalti_render::glam::{Affine3A, Vec3};
use smalti_scene::{CameraChoice, Pose};

use crate::support::{draws_from, rig, with_scene};

#[test]
fn other_files_newer_versions_and_short_packs_are_named_as_such() {
    let mut words = rig();
    assert_eq!(Pack::open(&words[1..]).err(), Some(Error::NotAPack));
    for length in 3..words.len() {
        let truncated = Error::Truncated { present: 4 * length as u64, expected: 4 * words.len() as u64 };
        assert_eq!(Pack::open(&words[..length]).err(), Some(truncated));
    }
    words[1] = VERSION + 1;
    assert_eq!(Pack::open(&words).err(), Some(Error::Version(VERSION + 1)));
}

#[test]
fn nodes_must_be_in_depth_first_order() {
    let verdict = |parents: &[u32]| {
        let nodes: Vec<_> = parents.iter().map(|&parent| Node::new(parent, Affine3A::IDENTITY, Span::EMPTY)).collect();
        Writer::new(&mut [0; 256]).finish(&Tables { nodes: &nodes, ..Tables::default() }, Extent::default()).err()
    };
    let bad_parent = |index| Some(Error::Damaged { table: "node", index, field: "parent" });
    assert_eq!(verdict(&[NONE, 0, 1, 0, NONE, 4]), None);
    assert_eq!(verdict(&[0]), bad_parent(0));
    assert_eq!(verdict(&[NONE, 2, 1]), bad_parent(1));
    assert_eq!(verdict(&[NONE, 0, 0, 1]), bad_parent(3));
}

#[test]
fn a_writer_that_runs_out_of_words_says_so() {
    let mut words = [0; 32];
    assert_eq!(Writer::new(&mut words).data(&[0u32; 5]), Err(Error::Full { needed: 132, capacity: 128 }));
    assert!(matches!(Writer::new(&mut []).finish(&Tables::default(), Extent::default()), Err(Error::Full { .. })));
}

#[test]
fn whatever_one_word_holds_a_pack_is_refused_or_can_be_posed() {
    let (whole, mut refused, mut posed) = (rig(), 0, 0);
    for (place, &word) in whole.iter().enumerate() {
        for value in [0, 1, 3, word.wrapping_add(1), word.wrapping_sub(2), f32::NAN.to_bits(), f32::MAX.to_bits(), NONE]
        {
            let mut words = whole.clone();
            words[place] = value;
            if Pack::open(&words).is_err() {
                refused += 1;
                continue;
            }
            with_scene(&words, |scene| {
                for time in [0.5, f32::NAN] {
                    let animation = (!scene.pack().tables().animations.is_empty()).then_some(0);
                    scene.set_pose(Pose { animation, time }).unwrap();
                    scene.camera(CameraChoice::Default, &Serial).unwrap();
                    draws_from(scene, Vec3::Z).iter().for_each(|draw| draw.mesh.vertices().for_each(drop));
                }
            });
            posed += 1;
        }
    }
    assert!(refused > 500 && posed > 500, "{refused} refused, {posed} posed");
}
