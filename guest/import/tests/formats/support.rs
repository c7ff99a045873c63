//! Writing files and measuring models.

use std::fs;
use std::io::Cursor;

use glam::{Affine3A, Vec3};
use smalti_import::{Error, Model, Primitive};

/// Writes the files into a new folder and loads the first.
pub fn load_files(files: &[(&str, &[u8])]) -> Result<Model, Error> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    smalti_import::load(folder.path().join(files[0].0))
}

pub fn load(name: &str, bytes: impl AsRef<[u8]>) -> Model {
    load_files(&[(name, bytes.as_ref())]).unwrap()
}

/// Asserts that the file is refused in one line that names it and holds `cause`.
#[track_caller]
pub fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, cause: &str) {
    let message = load_files(&[(name, bytes.as_ref())]).expect_err(cause).to_string();
    assert!(message.contains(name) && message.contains(cause) && !message.contains('\n'), "{message}");
}

/// Asserts that a text file gives the same model however it is saved.
#[track_caller]
pub fn assert_same_however_saved(name: &str, text: &str) {
    let utf16 = |order: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(order).collect();
    let saved: [Vec<u8>; 8] = [
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        text.replace('\n', " \t\n\n").into(),
        text.replace(' ', "\t").into(),
        text.trim_end().into(),
        format!("\u{feff}{text}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    let clean = load(name, text);
    for (number, bytes) in saved.iter().enumerate() {
        assert_eq!(load(&name.to_uppercase(), bytes), clean, "way {number}");
    }
}

pub fn png(width: u32, pixels: &[[u8; 4]]) -> Vec<u8> {
    let image = image::RgbaImage::from_raw(width, pixels.len() as u32 / width, pixels.concat()).unwrap();
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

pub fn first(model: &Model) -> &Primitive {
    &model.meshes[0].primitives[0]
}

/// Every corner that is drawn, in world space.
pub fn corners(model: &Model) -> Vec<Vec3> {
    let (mut worlds, mut corners) = (Vec::<Affine3A>::new(), Vec::new());
    for node in &model.nodes {
        let world = node.parent.map_or(Affine3A::IDENTITY, |parent| worlds[parent]) * node.transform.matrix();
        worlds.push(world);
        for primitive in node.mesh.iter().flat_map(|&mesh| &model.meshes[mesh].primitives) {
            let at = |&index: &u32| world.transform_point3(primitive.positions[index as usize].into());
            corners.extend(primitive.indices.iter().map(at));
        }
    }
    corners
}

pub fn bounds(model: &Model) -> [Vec3; 2] {
    corners(model).iter().fold([Vec3::INFINITY, Vec3::NEG_INFINITY], |[min, max], &at| [min.min(at), max.max(at)])
}

/// Each triangle's normal, as long as its area.
pub fn areas(model: &Model) -> Vec<Vec3> {
    corners(model).chunks(3).map(|t| (t[1] - t[0]).cross(t[2] - t[0]) / 2.0).collect()
}
