use glam::Vec3;
use smalti_import::{Alpha, Model, Topology, Wrap};

use crate::support::*;

pub const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0.25\nvn 0 0 1\nf 1/1/1 2/2/1 3/1/1 4/2/1\n";
const POINTS: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";
const RED: [u8; 4] = [255, 0, 0, 255];

fn with_material(statements: &str, files: &[(&str, &[u8])]) -> Model {
    let (obj, mtl) = (format!("mtllib my parts.mtl\nusemtl a b\n{SQUARE}"), format!("newmtl a b\n{statements}\n"));
    load_files(&[&[("a.obj", obj.as_bytes()), ("My Parts.MTL", mtl.as_bytes())], files].concat()).unwrap()
}

#[test]
fn every_spelling_gives_one_model() {
    assert_same_however_saved("a.obj", SQUARE);
    let odd = "# é\ng\nusemtl\nv 0 0 0 1\nv  1,0 0 0 # x\nv 1. 1E0 +0\nv 0 1 .0\nvt 0\nvt 1 0,25 0\nvn 0 0 1\n\
               f -4/-2/-1 2/2/1 \\\n 3/1/1 4/2/1 # last\n";
    assert_eq!(load("a.obj", odd), load("a.obj", SQUARE));
}

#[test]
fn concave_polygons_keep_their_area_and_winding() {
    let dart = [[0, 0], [4, 2], [0, 4], [1, 2]];
    let comb = [[0, 0], [5, 0], [5, 3], [4, 3], [4, 1], [1, 1], [1, 3], [0, 3]];
    for (outline, area) in [(&dart[..], 6.0), (&comb[..], 9.0)] {
        for start in 0..2 * outline.len() {
            let mut order: Vec<_> =
                (0..outline.len()).map(|at| ((start + at) % outline.len() + 1).to_string()).collect();
            let facing = if start < outline.len() { 1.0 } else { -1.0 };
            if facing < 0.0 {
                order.reverse();
            }
            let vertices: String = outline.iter().map(|[y, z]| format!("v 7 {y} {z}\n")).collect();
            let areas = areas(&load("a.obj", format!("{vertices}f {}\n", order.join(" "))));
            assert!(areas.iter().all(|normal| normal.x * facing >= 0.0));
            assert_eq!(areas.iter().sum::<Vec3>(), Vec3::X * area * facing);
        }
    }
}

#[test]
fn faces_are_wound_to_agree_with_their_normals() {
    let model = load("a.obj", format!("{POINTS}vn 0 0 1\nf 1//1 2//1 3//1\nf 3//1 2//1 1//1\n"));
    assert_eq!(areas(&model), [Vec3::Z / 2.0; 2]);
    assert!(model.materials[0].double_sided);
}

#[test]
fn faces_with_and_without_normals_mix() {
    let model = load("a.obj", format!("{POINTS}vn 0 0 1\nf 1 2 3\nf 1//1 2//1 3//1\nf 1 2 3\n"));
    let sizes: Vec<_> = model.meshes[0].primitives.iter().map(|p| (p.indices.len(), p.normals.len())).collect();
    assert_eq!(sizes, [(6, 0), (3, 3)]);
}

#[test]
fn a_smoothing_group_shares_normals() {
    let roof = |second| load("a.obj", format!("{POINTS}v 0 0 1\ns 1\nf 1 2 3\ns {second}\nf 1 3 4\n"));
    assert!(Vec3::from(first(&roof(1)).normals[0]).abs_diff_eq(Vec3::new(1.0, 0.0, 1.0).normalize(), 1e-6));
    assert_eq!(first(&roof(2)).normals[0], [0.0, 0.0, 1.0]);
}

#[test]
fn lines_points_and_clouds_are_unlit() {
    for (statement, topology, count) in
        [("l 1 2 3", Topology::Lines, 4), ("p 1 2", Topology::Points, 2), ("", Topology::Points, 3)]
    {
        let model = load("a.obj", format!("{POINTS}{statement}\n"));
        assert_eq!((first(&model).topology, first(&model).indices.len()), (topology, count));
        assert!(model.materials[first(&model).material].unlit);
    }
}

#[test]
fn vertex_colours_are_fractions_or_bytes() {
    for full in ["1", "255"] {
        let model = load("a.obj", format!("v 0 0 0\nv 1 0 0 {full} 0 0\nv 0 1 0 0 0 {full} 1\nf 1 2 3\n"));
        assert_eq!(first(&model).colors, [[204, 204, 204, 255], RED, [0, 0, 255, 255]]);
    }
}

#[test]
fn far_tiny_and_huge_models_keep_their_shape() {
    for (origin, side) in [(5e9, 0.01), (0.0, 1e-30), (0.0, 1e60)] {
        let (x, y) = (origin + 2.0 * side, origin + side);
        let model = load("a.obj", format!("v {origin} {origin} 0\nv {x} {origin} 0\nv {origin} {y} 0\nf 1 2 3\n"));
        let [min, max] = bounds(&model);
        let size = max - min;
        assert!((size.x / size.y - 2.0).abs() < 1e-3 && size.y > 1e-3 && max.length() < 10.0, "{min} {max}");
    }
}

#[test]
fn a_texture_is_found_under_the_names_that_authors_give_it() {
    let picture = png(1, &[RED]);
    for (named, stored) in [
        (r".\maps\Old Wood.PNG", "Maps/old wood.png"),
        (r"C:\Users\Ann\Desktop\old wood.png", "old wood.png"),
        ("/home/ann/maps/wood.png", "maps/wood.png"),
        ("\"old wood.png\"", "Textures/old_wood.png"),
        ("wood.jpg", "wood.jpg"),
        ("-bm 1 -o 0 0 0 2 wood.png", "2 wood.png"),
    ] {
        let model = with_material(&format!("map_Kd {named}"), &[(stored, &picture)]);
        assert!(model.warnings.is_empty(), "{:?}", model.warnings);
        assert_eq!(model.images[0].pixels, RED);
        assert_eq!(first(&model).uvs[1], [1.0, 0.75]);
    }
}

#[test]
fn what_is_missing_is_named_and_the_geometry_is_drawn() {
    for (model, named) in [
        (with_material("map_Kd gone.png", &[]), "gone.png: it was not found"),
        (with_material("map_Kd bad.png", &[("bad.png", &png(1, &[RED])[..40])]), "bad.png: it is damaged"),
        (with_material("map_Kd https://example.invalid/a.png", &[]), "does not read from the network"),
        (load("a.obj", format!("mtllib gone.mtl\nusemtl a\n{SQUARE}")), "gone.mtl: it was not found"),
    ] {
        assert!(matches!(&model.warnings[..], [only] if only.contains(named) && only.contains("a.obj")), "{model:?}");
        assert_eq!((first(&model).indices.len(), first(&model).uvs.len()), (6, 0));
    }
}

#[test]
fn materials_give_colour_opacity_and_mapping() {
    let material = |statements| with_material(statements, &[]).materials[0];
    assert_eq!(material("Kd 0.5\nKs spectral x.rfl").color, [188, 188, 188, 255]);
    assert_eq!((material("Kd 1 0 0\nTr 0.75").color, material("d 0.5").alpha), ([255, 0, 0, 64], Alpha::Blend));
    assert_eq!(material("Tr 1").alpha, Alpha::Opaque);

    let (leaf, mask) = (png(2, &[RED; 2]), png(2, &[[255; 4], [0, 0, 0, 255]]));
    let statements = "Kd 0 0 0\nmap_Kd -s 2 4 1 -clamp on leaf.png\nmap_d mask.png";
    let model = with_material(statements, &[("leaf.png", &leaf), ("mask.png", &mask)]);
    assert_eq!((model.materials[0].color, model.materials[0].alpha), ([255; 4], Alpha::Mask(0.5)));
    assert_eq!(model.images[0].pixels, [RED, [255, 0, 0, 0]].concat());
    assert_eq!((first(&model).uvs[1], model.textures[0].sampler.wrap_u), ([2.0, 0.0], Wrap::Clamp));
}

#[test]
fn a_lone_material_needs_no_usemtl() {
    let obj = format!("mtllib a.mtl\n{SQUARE}");
    let model = load_files(&[("a.obj", obj.as_bytes()), ("a.mtl", b"newmtl scan\nKd 1 0 0")]).unwrap();
    assert_eq!(model.materials[0].color, RED);
}

#[test]
fn an_oversized_texture_is_refused() {
    let obj = format!("mtllib a.mtl\nusemtl a\n{SQUARE}");
    let wide = png(16385, &vec![RED; 16385]);
    let error = load_files(&[("a.obj", obj.as_bytes()), ("a.mtl", b"newmtl a\nmap_Kd w.png"), ("w.png", &wide)]);
    assert_eq!(error.unwrap_err().cause, "texture w.png: 16385 pixels on a side are more than the limit of 16384");
}

#[test]
fn faults_are_named_with_their_line() {
    assert_refused("a.obj", format!("{POINTS}f 1 2 9\nf 1 2 3\n"), "line 4: vertex index 9 is out of range");
    assert_refused("a.obj", format!("{POINTS}f 1 2 -4\n"), "line 4: vertex index -4 is out of range");
    assert_refused("a.obj", format!("{POINTS}v 1 one 1\n"), "line 4: one is not a number");
    assert_refused("a.obj", format!("{POINTS}v 1 1"), "line 4: a vertex needs three numbers");
    assert_refused("a.obj", format!("{POINTS}v -1.#IND nan 0\nf 1 2 4\n"), "NaN");
    assert_refused("a.obj", "<html>Not found</html>", "nothing to draw");
    assert_refused("a.obj", "", "empty");
    assert_refused("a.fbx", SQUARE, "not a kind of model");
}
