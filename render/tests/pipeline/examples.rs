//! The examples draw what they say they do.
#![allow(dead_code, clippy::duplicate_mod, reason = "each example is a whole program")]

use std::collections::BTreeSet;

use smalti_render::glam::Vec3;

use crate::support::distance;

#[path = "../../examples/common/mod.rs"]
mod common;
#[path = "../../examples/fog.rs"]
mod fog;
#[path = "../../examples/shadow_map.rs"]
mod shadow_map;
#[path = "../../examples/small_display.rs"]
mod small_display;
#[path = "../../examples/toon.rs"]
mod toon;

#[test]
fn toon_has_only_paper_ink_and_three_bands() {
    let colors: BTreeSet<u32> = toon::picture().unwrap().into_iter().collect();
    assert_eq!(Vec::from_iter(colors), [0xff00_0000, 0xff78_3c14, 0xffb4_5a1e, 0xfff0_7828, u32::MAX]);
}

#[test]
fn fog_thickens_up_the_floor_until_it_is_the_sky() {
    let (picture, mist) = (fog::picture().unwrap(), u32::from_be_bytes(fog::MIST).rotate_right(8));
    let clearness: Vec<u8> = (122..240).map(|y| distance(picture[y * 320 + 20], mist)).collect();
    assert!(clearness.is_sorted() && clearness[0] == 0 && clearness[117] > 140, "{clearness:?}");
}

#[test]
fn the_ring_shades_the_floor_but_not_through_its_hole() {
    let (picture, camera) = (shadow_map::picture().unwrap(), shadow_map::camera());
    let floor_at = |x: f32, z: f32| {
        let place = camera.projection(4.0 / 3.0).project_point3(camera.view().transform_point3(Vec3::new(x, 0.0, z)));
        picture[((1.0 - place.y) * 120.0) as usize * 320 + ((1.0 + place.x) * 160.0) as usize] as u8
    };
    assert!([floor_at(-1.5, 1.0), floor_at(-2.5, 0.0)].iter().all(|grey| grey.abs_diff(77) <= 1));
    assert!([floor_at(-1.5, 0.0), floor_at(1.5, 1.0)].iter().all(|grey| grey.abs_diff(203) <= 1));
}

#[test]
fn the_small_display_shows_the_full_picture_to_within_its_five_bits() {
    let (small, full) = (small_display::picture().unwrap(), small_display::with_frame(common::draw).unwrap());
    assert!(small.len() == full.len() && small.iter().zip(&full).all(|(&one, &other)| distance(one, other) <= 4));
    assert!(BTreeSet::from_iter(&small).len() > 200);
}
