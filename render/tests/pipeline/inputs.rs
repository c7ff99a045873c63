//! Bad input is refused by name, and what cannot be refused is still safe to draw.

use fastrand::Rng;
use smalti_render::glam::Affine3A;
use smalti_render::*;

use crate::scenes;
use crate::support::*;

const TRIANGLE: &[[f32; 3]] = &[[0.0, 0.0, -2.0], [1.0, 0.0, -2.0], [0.0, 1.0, -2.0]];

#[test]
fn a_bad_mesh_or_texture_is_refused_with_its_cause() {
    let refusal =
        |source: MeshSource<'_>, words: usize| source.prepare(&mut vec![0; words], &mut []).unwrap_err().to_string();
    let good = MeshSource { positions: TRIANGLE, ..Default::default() };
    assert_eq!(refusal(MeshSource { indices: &[0, 1, 3], ..good }, 999), "index 3 is beyond the mesh's 3 vertices");
    assert!(refusal(MeshSource { positions: &[[f32::NAN; 3]; 3], ..good }, 999).contains("NaN"));
    assert!(refusal(MeshSource { uvs: &[[0.0; 2]], ..good }, 999).contains("not as many"));
    assert_eq!(refusal(good, 40), format!("a mesh needs {} bytes and has 160", 4 * good.words_needed()));

    let source = TextureSource { width: 16385, height: 1, pixels: &[], sampler: Sampler::default() };
    assert_eq!(
        source.prepare(&mut []).unwrap_err().to_string(),
        "a texture's width is 16385, but must be from 1 to 16384"
    );
    let words = texture([5, 3], Sampler::default(), |_, _| [0; 4]).words();
    assert!(Texture::from_words(&words[..words.len() - 1]).is_err());
}

#[test]
fn a_bad_frame_is_refused_with_its_cause() {
    let reordered = mesh(MeshSource { positions: TRIANGLE, reorder: true, ..Default::default() });
    let refusal = |rig: Rig<'_>, camera: Camera, alpha: Alpha| {
        let draws = [Draw { state: two_sided(alpha), ..Draw::new(reordered, &UNLIT) }];
        rig.try_draw(&Frame::new(camera, &draws), [64, 64]).err().unwrap().to_string()
    };
    assert!(refusal(ROOMY, perspective(0.0, None), Alpha::Opaque).contains("near plane"));
    assert!(refusal(ROOMY, perspective(2.0, Some(1.0)), Alpha::Opaque).contains("far plane"));
    assert!(
        refusal(ROOMY, Camera { to_world: Affine3A::NAN, ..perspective(1.0, None) }, Alpha::Opaque)
            .contains("transform")
    );
    assert!(refusal(ROOMY, perspective(1.0, None), Alpha::Blend).contains("reorder"));
    assert!(
        refusal(Rig { bytes: 1000, ..ROOMY }, perspective(1.0, None), Alpha::Opaque).starts_with("the workspace needs")
    );
}

#[test]
fn mips_average_two_by_two_and_drop_an_odd_edge() {
    let texture = texture([5, 3], Sampler::default(), |x, y| [(10 * x + 100 * y) as u8, 0, 0, 255]);
    assert_eq!((texture.levels(), texture.size(1), texture.size(2)), (3, [2, 1], [1, 1]));
    assert_eq!([texture.texel(1, 0, 0)[0], texture.texel(1, 1, 0)[0], texture.texel(2, 0, 0)[0]], [55, 75, 65]);
}

#[test]
fn a_prepared_mesh_still_has_every_triangle_under_its_own_number() {
    let positions = &scenes::jumble(1, 1, 500, &[Alpha::Opaque], &[Filter::Linear])[0].positions;
    let mesh = mesh(MeshSource { positions, reorder: true, ..Default::default() });
    let (vertices, mut found): (Vec<MeshVertex>, _) = (mesh.vertices().collect(), vec![[0.0; 3]; 1500]);
    for (number, corners) in mesh.primitives() {
        found[3 * number as usize..][..3]
            .copy_from_slice(&corners.map(|corner| vertices[corner as usize].position.to_array()));
    }
    assert!(found == *positions);
}

#[test]
fn damaged_words_and_wild_numbers_draw_the_same_on_every_back_end() {
    let wild = [f32::NAN, f32::INFINITY, -f32::MAX, 1e30, 1e-40, -0.0, 7e7, -3e4];
    let mut drawn = 0;
    for seed in 0..60 {
        let (mut rng, objects) =
            (Rng::with_seed(seed), scenes::jumble(seed, 2, 70, &[Alpha::Opaque, Alpha::Blend], &[Filter::Linear]));
        let mut draws = scenes::draws(&objects);
        for draw in &mut draws {
            let words = draw.mesh.words().to_vec().leak();
            for _ in 0..words.len() / 30 {
                words[rng.usize(8..words.len())] =
                    if rng.bool() { rng.u32(..) } else { wild[rng.usize(..wild.len())].to_bits() };
            }
            draw.mesh = Mesh::from_words(words).unwrap();
        }
        drawn += draw(&Frame::new(perspective(0.3, None), &draws), [70, 50]).stats.binned;
    }
    assert!(drawn > 500);
}
