//! What the examples share: a few shapes, and a picture that can be saved.
#![allow(dead_code, reason = "each example uses a part")]

use std::f32::consts::TAU;

use smalti_render::glam::Vec3;
use smalti_render::{Backend, Frame, Mesh, MeshSource, Serial, Surface, Workspace};

/// What `main` returns.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// The size of every example's picture.
pub const SIZE: [u32; 2] = [320, 240];

/// A grid of `steps` by `steps` quads, from each point's position and normal. Its words are leaked.
fn surface(steps: u32, repeats: [f32; 2], at: impl Fn(f32, f32) -> (Vec3, Vec3)) -> Outcome<Mesh<'static>> {
    let side = steps + 1;
    let grid = (0..side * side).map(|index| [index % side, index / side].map(|step| step as f32 / steps as f32));
    let (positions, normals): (Vec<[f32; 3]>, Vec<[f32; 3]>) =
        grid.clone().map(|[u, v]| at(u, v)).map(|(position, normal)| (position.to_array(), normal.to_array())).unzip();
    let uvs: Vec<[f32; 2]> = grid.map(|[u, v]| [u * repeats[0], v * repeats[1]]).collect();
    let firsts = (0..steps * steps).map(|quad| quad / steps * side + quad % steps);
    let indices: Vec<u32> =
        firsts.flat_map(|first| [0, 1, side + 1, 0, side + 1, side].map(|step| first + step)).collect();
    let source = MeshSource {
        positions: &positions,
        normals: &normals,
        uvs: &uvs,
        indices: &indices,
        reorder: true,
        ..Default::default()
    };
    Ok(source.prepare(vec![0; source.words_needed()].leak(), &mut vec![0; source.scratch_needed()])?)
}

/// A ring of radius 1 around the Y axis, 0.8 thick.
pub fn ring() -> Outcome<Mesh<'static>> {
    surface(40, [12.0, 4.0], |u, v| {
        let outwards = Vec3::new((u * TAU).sin(), 0.0, (u * TAU).cos());
        let normal = outwards * (v * TAU).cos() + Vec3::Y * (v * TAU).sin();
        (outwards + normal * 0.4, normal)
    })
}

/// A level square around the origin.
pub fn floor(side: f32) -> Outcome<Mesh<'static>> {
    surface(32, [side; 2], |u, v| (Vec3::new(u - 0.5, 0.0, 0.5 - v) * side, Vec3::Y))
}

/// Draws a frame on this core, as `0xAARRGGBB` words.
pub fn draw(frame: &Frame<'_>) -> Outcome<Vec<u32>> {
    let (mut memory, mut pixels) = (vec![0; 4 << 20], vec![0; (SIZE[0] * SIZE[1]) as usize]);
    Workspace::new(&mut memory, Backend::widest()).render(
        frame,
        &Serial,
        &mut Surface::new(&mut pixels, SIZE[0], SIZE[1], SIZE[0])?,
    )?;
    Ok(pixels)
}

/// Writes a PNG in the current folder.
pub fn save(name: &str, pixels: &[u32]) -> Outcome {
    let mut encoder = png::Encoder::new(std::fs::File::create(name)?, SIZE[0], SIZE[1]);
    encoder.set_color(png::ColorType::Rgba);
    encoder
        .write_header()?
        .write_image_data(&pixels.iter().flat_map(|pixel| pixel.rotate_left(8).to_be_bytes()).collect::<Vec<u8>>())?;
    println!("wrote {name}");
    Ok(())
}
