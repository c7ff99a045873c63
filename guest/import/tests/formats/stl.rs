use glam::Vec3;

use crate::support::*;

pub const TEXT: &str = "solid a\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 0 2\nendloop\nendfacet\nendsolid a\n";

pub fn binary(header: &[u8], count: u32, spare: u16) -> Vec<u8> {
    let mut bytes = header.to_vec();
    bytes.resize(80, b' ');
    bytes.extend(count.to_le_bytes());
    bytes.extend([0f32, 0., 0., 0., 0., 0., 1., 0., 0., 0., 0., 2.].into_iter().flat_map(f32::to_le_bytes));
    bytes.extend(spare.to_le_bytes());
    bytes
}

#[test]
fn every_spelling_gives_one_upright_model() {
    assert_same_however_saved("a.stl", TEXT);
    let clean = load("a.stl", TEXT);
    assert_eq!(corners(&clean), [Vec3::ZERO, Vec3::X, Vec3::Y * 2.0]);
    for bytes in [
        TEXT.to_uppercase().into(),
        TEXT.replace("solid a", "solid").into(),
        TEXT.replace("solid a", "solid Größe").into(),
        TEXT.replace("endsolid a\n", "").into(),
        TEXT.replace("normal 0 0 0", "normal -1.#IND 0 0").replace("0 2", "0 2,0E+000").into(),
        binary(b"solid a\nfacet", 1, 0),
        binary(b"", 0, 0),
        [binary(b"solid a", 1, 0), b"padding".into()].concat(),
    ] {
        assert_eq!(load("a.stl", bytes), clean);
    }
    assert_eq!(corners(&load("a.stl", TEXT.repeat(3))).len(), 9);
}

#[test]
fn a_far_model_keeps_its_detail() {
    let far = TEXT.replace("vertex 0", "vertex 900000000").replace("vertex 1", "vertex 900000001");
    let [min, max] = bounds(&load("a.stl", far));
    assert_eq!(max - min, Vec3::new(1.0, 2.0, 0.0));
}

#[test]
fn both_colour_conventions_are_read() {
    let color = |header, spare| first(&load("a.stl", binary(header, 1, spare))).colors[0];
    assert_eq!(color(b"", 0x801f), [0, 0, 255, 255]);
    assert_eq!(color(b"COLOR=\x01\x02\x03\xff", 0x001f), [255, 0, 0, 255]);
    assert_eq!(color(b"COLOR=\x01\x02\x03\xff", 0x8000), [1, 2, 3, 255]);
}

#[test]
fn faults_are_named() {
    assert_refused("a.stl", binary(b"solid", 2, 0), "holds 1 of 2 triangles");
    assert_refused("a.stl", binary(b"", u32::MAX, 0), "more than the limit");
    assert_refused("a.stl", TEXT.replace("1 0 0", "1 x 0"), "line 5");
    assert_refused("a.stl", TEXT.replace("1 0 0", "1 nan 0"), "NaN");
    assert_refused("a.stl", &TEXT[..TEXT.find("endloop").unwrap()], "cut short");
    assert_refused("a.stl", "version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer");
}
