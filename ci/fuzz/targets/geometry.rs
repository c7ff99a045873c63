//! Any meshes, transforms and cameras, NaN and infinity included: every back end draws the same pixels.
#![no_main]

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use libfuzzer_sys::fuzz_target;
use smalti_fuzz::{MEMORY_BYTES, Number, Script};
use smalti_protocol::pack::{Material, NONE};
use smalti_protocol::request::*;
use smalti_render::Backend;

const IDENTITY: [f32; 12] = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0];

#[derive(Arbitrary, Debug)]
struct Object {
    topology: u8,
    mesh_flags: u8,
    material_flags: u8,
    color: [u8; 4],
    /// Position, normal and texture coordinates, then colour.
    vertices: Vec<([Number; 8], u32)>,
    indices: Vec<u8>,
    transform: Vec<(u8, Number)>,
}

#[derive(Arbitrary, Debug)]
struct Input {
    size: [u8; 2],
    choices: [u8; 8],
    objects: Vec<Object>,
    lens: Option<[Number; 3]>,
    camera: Vec<(u8, Number)>,
}

fn pick<T: Copy>(choice: u8, options: &[T]) -> T {
    options[usize::from(choice) % options.len()]
}

fn changed(mut transform: [f32; 12], changes: &[(u8, Number)]) -> [f32; 12] {
    changes.iter().for_each(|&(place, number)| transform[usize::from(place) % 12] = number.value());
    transform
}

fn place(script: &mut Script, id: u32, object: &Object) {
    let (topology, corners) = pick(
        object.topology,
        &[(Topology::Triangles, 3), (Topology::Triangles, 3), (Topology::Lines, 2), (Topology::Points, 1)],
    );
    let (flags, vertices) = (u32::from(object.mesh_flags % 16), object.vertices.len() as u32);
    let mut bulk = Vec::new();
    for (flag, range) in [(0, 0..3), (UploadMesh::NORMALS, 3..6), (UploadMesh::UVS, 6..8)] {
        let numbers = object.vertices.iter().flat_map(|(numbers, _)| &numbers[range.clone()]);
        bulk.extend(numbers.map(|number| number.value().to_bits()).filter(|_| flags & flag == flag));
    }
    bulk.extend(object.vertices.iter().map(|&(_, color)| color).filter(|_| flags & UploadMesh::COLORS != 0));
    let mut indices =
        Vec::from_iter((0..vertices).chain(object.indices.iter().map(|&index| u32::from(index) % vertices.max(1))));
    indices.truncate(indices.len() / corners * corners);
    script.ask(
        UploadMesh { id, topology, vertices, indices: indices.len() as u32, flags },
        &[bulk, indices.clone()].concat(),
    );

    let texture = if object.material_flags < 128 { 0 } else { NONE };
    let material = Material { color: object.color, texture, flags: u32::from(object.material_flags % 24), cutoff: 0.5 };
    script.ask(PlaceObject { id: id + 1, mesh: id, material, transform: changed(IDENTITY, &object.transform) }, &[]);
}

fuzz_target!(|input: Input| {
    let [shading, samples, viewpoint, wrap, filter, mips, texture_width, texture_height] = input.choices;
    let mut script = Script::default();
    let picture = SetPicture {
        width: 1 + u32::from(input.size[0] % 80),
        height: 1 + u32::from(input.size[1] % 24),
        shading: pick(shading, &[Shading::Gouraud, Shading::Unlit, Shading::Phong]),
        samples: pick(samples, &[1, 1, 1, 4]),
        ..Default::default()
    };
    script.ask(picture, &[]);

    let [wrap_u, wrap_v] = [wrap, wrap / 3].map(|wrap| pick(wrap, &[Wrap::Repeat, Wrap::Clamp, Wrap::Mirror]));
    let [mag, min] = [filter, filter / 2].map(|filter| pick(filter, &[Filter::Linear, Filter::Nearest]));
    let [width, height] = [texture_width, texture_height].map(|side| 1 + u32::from(side % 9));
    let mips = pick(mips, &[Mips::Linear, Mips::Nearest, Mips::Off]);
    let texels = Vec::from_iter((1..=width * height).map(|texel| texel.wrapping_mul(0x9e37_79b9)));
    script.ask(UploadTexture { id: 0, width, height, wrap_u, wrap_v, mag, min, mips }, &texels);
    (1..).step_by(2).zip(&input.objects).for_each(|(id, object)| place(&mut script, id, object));

    let [height, near, far] = input.lens.map_or([1.0, 0.1, 50.0], |lens| lens.map(Number::value));
    let viewpoint = pick(viewpoint, &[Viewpoint::Perspective, Viewpoint::Orthographic, Viewpoint::Default]);
    let to_world = changed(changed(IDENTITY, &[(11, Number::Near(96))]), &input.camera);
    script.ask(SetCamera { viewpoint, height, near, far, to_world, ..Default::default() }, &[]);
    script.ask(Draw { frames: 1, traced_jobs: 0 }, &[]);
    script.ask(ReadPixels::default(), &[]);

    let mut pictures = Backend::available().map(|backend| (backend, script.play(backend, MEMORY_BYTES).pop()));
    let (_, first) = pictures.next().unwrap();
    pictures.for_each(|(backend, picture)| assert!(picture == first, "{} draws other pixels", backend.name()));
});
