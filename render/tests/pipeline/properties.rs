//! Seeded scenes against the reference rasterizer.

use smalti_render::glam::{Affine3A, DVec3, Vec3};
use smalti_render::*;

use crate::support::*;
use crate::{reference, scenes};

#[test]
fn random_scenes_match_the_reference() {
    let (size, mut held_closely) = ([150, 100], 0);
    for seed in 0..40 {
        let objects = scenes::jumble(
            seed,
            5,
            30,
            &[Alpha::Opaque, Alpha::Opaque, Alpha::Mask(0.5), Alpha::Blend],
            &[Filter::Linear],
        );
        let picture = draw(&Frame::new(perspective(0.5, Some(7.0)), &scenes::draws(&objects)), size);
        let expected = reference::draw(&objects, [0.5, 7.0], size);
        for (index, (wanted, &got)) in expected.iter().zip(&picture.pixels).enumerate() {
            let Some((wanted, tolerance)) = *wanted else { continue };
            assert!(distance(wanted, got) <= tolerance, "seed {seed}, pixel {index}: {got:x} for {wanted:x}");
            held_closely += usize::from(tolerance <= 8 && wanted != BACKGROUND);
        }
    }
    assert!(held_closely > 50_000, "only {held_closely} drawn pixels had a close tolerance");
}

#[test]
fn every_filter_gives_the_same_pixels_on_every_back_end() {
    for seed in 100..112 {
        let objects = scenes::jumble(
            seed,
            8,
            40,
            &[Alpha::Opaque, Alpha::Mask(0.3), Alpha::Blend],
            &[Filter::Linear, Filter::Nearest],
        );
        let picture = draw(&Frame::new(perspective(0.2, None), &scenes::draws(&objects)), [131, 77]);
        assert!(picture.count(BACKGROUND) < picture.pixels.len() * 99 / 100);
    }
}

#[test]
fn a_tiled_floor_of_ten_kilometres_is_right_to_a_texel_near_the_eye() {
    // Tiles of one metre and 256 texels. Each texel's colour is its column and row.
    let sampler = Sampler { mag: Filter::Nearest, min: Filter::Nearest, mip: None, ..Sampler::default() };
    let floor = Standard { texture: Some(texture([256, 256], sampler, |x, y| [x as u8, y as u8, 0, 255])), ..UNLIT };
    let uvs = [[-1e4, -1e4], [-1e4, 1e4], [1e4, 1e4], [1e4, -1e4]];
    let positions = uvs.map(|[x, z]| [x, 0.0, z]);
    let draws = [Draw::new(
        mesh(MeshSource { positions: &positions, uvs: &uvs, indices: &[0, 1, 2, 0, 2, 3], ..Default::default() }),
        &floor,
    )];
    for (eye, turn) in
        [(Vec3::new(0.3, 1.5, 0.7), 0.0), (Vec3::new(41.25, 1.0, -17.5), 0.8), (Vec3::new(-900.5, 2.0, 611.0), 4.0)]
    {
        let to_world =
            Affine3A::from_translation(eye) * Affine3A::from_rotation_y(turn) * Affine3A::from_rotation_x(-0.3);
        let picture = draw(&Frame::new(Camera { to_world, ..perspective(0.05, None) }, &draws), [320, 200]);
        for (x, y) in (0..320).flat_map(|x| (120..200).map(move |y| (x, y))) {
            let ray =
                to_world.as_daffine3().transform_vector3(DVec3::new(f64::from(x) - 159.5, 99.5 - f64::from(y), -100.0));
            let hit = (eye.as_dvec3() - ray * (f64::from(eye.y) / ray.y)) * 256.0;
            let [_, column, row, _] = picture.at(x, y).to_be_bytes();
            let apart = |got: u8, wanted: f64| (got.wrapping_sub(wanted.floor() as i64 as u8) as i8).unsigned_abs();
            assert!(apart(column, hit.x) <= 1 && apart(row, hit.z) <= 1, "pixel {x},{y} from {eye}");
        }
    }
}

#[test]
fn each_mip_filter_picks_the_level_that_opengl_would() {
    // A checkerboard of single texels, black and white at level 0 and grey at every other.
    let quad = |texels_a_pixel: f32, mip: Option<Filter>| {
        let sampler = Sampler { mag: Filter::Nearest, min: Filter::Nearest, mip, ..Sampler::default() };
        let checks = texture([64, 64], sampler, |x, y| [255 * ((x + y) % 2) as u8; 4]);
        let (positions, material) =
            (rectangle([0.0, 0.0, 32.0, 32.0], 5.0), Standard { texture: Some(checks), ..UNLIT });
        let uvs = positions.map(|[x, y, _]| [x, y].map(|at| at * texels_a_pixel / 64.0));
        let draws = [Draw::new(mesh(MeshSource { positions: &positions, uvs: &uvs, ..Default::default() }), &material)];
        draw(&Frame::new(in_pixels([32, 32]), &draws), [32, 32]).pixels.iter().map(|&pixel| pixel as u8).max().unwrap()
    };
    assert_eq!([quad(0.9, Some(Filter::Linear)), quad(3.0, None), quad(1.35, Some(Filter::Nearest))], [255; 3]);
    assert_eq!([quad(1.5, Some(Filter::Nearest)), quad(2.1, Some(Filter::Linear))], [128; 2]);
    assert!(quad(2f32.sqrt(), Some(Filter::Linear)).abs_diff(191) <= 2);
}
