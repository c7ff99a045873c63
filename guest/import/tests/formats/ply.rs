use smalti_import::Topology;

use crate::support::*;

const VERTICES: &str = "element vertex 4\nproperty float x\nproperty float y\nproperty float z\n";
const CORNERS: &str = "0 0 0\n1 0 0\n1 1 0\n0 1 0\n";
const FACE: &str = "element face 1\nproperty list uchar int vertex_indices\n";

fn text(elements: &str, records: &str) -> String {
    format!("ply\nformat ascii 1.0\n{VERTICES}{elements}end_header\n{CORNERS}{records}\n")
}

pub fn square() -> String {
    text(FACE, "4 0 1 2 3")
}

pub fn binary(order: &str, line_end: &str) -> Vec<u8> {
    let word = if order == "big" { u32::to_be_bytes } else { u32::to_le_bytes };
    let header = format!("ply\nformat binary_{order}_endian 1.0\n{VERTICES}{FACE}end_header\n").replace('\n', line_end);
    let vertices = CORNERS.split_whitespace().flat_map(|number| word(number.parse::<f32>().unwrap().to_bits()));
    header.bytes().chain(vertices).chain([4]).chain((0..4).flat_map(word)).collect()
}

#[test]
fn every_spelling_gives_one_model() {
    assert_same_however_saved("a.ply", &square());
    let clean = load("a.ply", square());
    assert_eq!(first(&clean).indices, [0, 1, 2, 0, 2, 3]);
    for bytes in [
        binary("little", "\n"),
        binary("big", "\r\n"),
        square().replace("1.0\n", "1.0\nMade by hand\ncomment é\n").replace("1 1 0", "1. +1e0 .0").into(),
        text(&format!("element camera 1\nproperty float view.x\n{FACE}"), "7\n4 0 1 2 3").into(),
    ] {
        assert_eq!(load("a.ply", bytes), clean);
    }
}

#[test]
fn a_cloud_has_colours_and_loses_only_missed_points() {
    for (kind, full) in [("uchar", "255"), ("float", "1"), ("float", "255"), ("ushort", "65535")] {
        let colors = ["red", "green", "blue", "alpha"].map(|name| format!("property {kind} {name}\n")).concat();
        let records = format!("0 0 0 {full} 0 0 0\nnan nan nan 0 0 0 0\n1 0 0 0 {full} 0 0\n0 1 0 0 0 0 0\n");
        let model = load("a.ply", text(&colors, "").replace(CORNERS, &records));
        assert_eq!(first(&model).topology, Topology::Points);
        assert_eq!(first(&model).colors, [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 0, 255]]);
        assert!(model.warnings[0].contains("1 points are NaN"));
    }
}

#[test]
fn faces_carry_colours_and_texture_coordinates() {
    let colored = format!("{FACE}property uchar red\nproperty uchar green\nproperty uchar blue\n");
    assert_eq!(first(&load("a.ply", text(&colored, "4 0 1 2 3 9 8 7"))).colors, [[9, 8, 7, 255]; 6]);

    let textured = format!("comment TextureFile My Scan.png\n{FACE}property list uchar float texcoord\n");
    let (file, picture) = (text(&textured, "3 0 1 2 6 0 0 1 0 1 0.25"), png(1, &[[1; 4]]));
    let model = load_files(&[("a.ply", file.as_bytes()), ("my scan.png", &picture)]).unwrap();
    assert_eq!(first(&model).uvs, [[0.0, 1.0], [1.0, 1.0], [1.0, 0.75]]);
}

#[test]
fn strips_and_edges_become_lists() {
    let strips = text("element tristrips 1\nproperty list int int vertex_indices\n", "8 0 1 3 2 -1 0 1 2");
    assert_eq!(first(&load("a.ply", strips)).indices, [0, 1, 3, 1, 2, 3, 0, 1, 2]);
    let edges = load("a.ply", text("element edge 1\nproperty int vertex1\nproperty int vertex2\n", "3 1"));
    assert_eq!((first(&edges).topology, &first(&edges).indices[..]), (Topology::Lines, &[3, 1][..]));
}

#[test]
fn faults_are_named() {
    assert_refused("a.ply", text(FACE, "3 0 1 4"), "vertex index 4 is out of range");
    assert_refused("a.ply", text(FACE, "3 0 1"), "line 14");
    assert_refused("a.ply", text(FACE, ""), "holds 0 of 1 face records");
    assert_refused("a.ply", square().replace("1 1 0", "1 NaN 0"), "NaN");
    assert_refused("a.ply", square().replace("vertex 4", "vertex 4000000000"), "more than the limit");
    assert_refused("a.ply", &square()[..30], "ends inside its header");
}
