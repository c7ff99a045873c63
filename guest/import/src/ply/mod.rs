//! PLY meshes and point clouds.

mod records;

use std::borrow::Cow;

use glam::{Affine3A, DVec3};
use ply_rs_bw::ply::{ElementDef, Header, PropertyType, ScalarType};

use crate::error::{Result, ensure};
use crate::files::Folder;
use crate::images::{self, Encoded};
use crate::placement::Placement;
use crate::polygons::{self, Triangulator};
use crate::{Material, Model, Primitive, Sampler, Texture, Topology, color, limits, sanity, text};
use records::{Body, COLOR, ENDS, NORMAL, POSITION, Record, TEXTURE, UV};

/// Refuses a PLY file that is too large, from its start. Any other file passes.
pub fn admit(start: &[u8]) -> Result<()> {
    records::open(start).map_or(Ok(()), |(header, _)| check_counts(&header))
}

fn check_counts(header: &Header) -> Result<()> {
    let count = |name: &str| header.elements.get(name).map_or(0, |element| element.count);
    limits::VERTICES.check(count("vertex"))?;
    limits::TRIANGLES.check(if count("face") > 0 { count("face") } else { count("vertex") })
}

/// Reads a PLY file, and the textures that its header names.
pub fn read(bytes: &[u8], folder: &Folder<'_>) -> Result<Model> {
    let has_mark = encoding_rs::Encoding::for_bom(bytes).is_some();
    let bytes: Cow<'_, [u8]> =
        if has_mark { text::decode(bytes).into_owned().into_bytes().into() } else { bytes.into() };
    let (header, mut body) = records::open(&bytes)?;
    check_counts(&header)?;

    let (mut vertices, mut faces, mut edges) = (Primitive::default(), Faces::default(), Vec::new());
    for element in header.elements.values() {
        match &element.name[..] {
            "vertex" => vertices = read_vertices(&mut body, element)?,
            "face" | "tristrips" => faces.read(&mut body, element)?,
            "edge" if has(element, ENDS) => body.read(element, |edge| {
                edges.extend([index(edge.numbers[ENDS] as i64)?, index(edge.numbers[ENDS + 1] as i64)?]);
                Ok(())
            })?,
            _ => body.read(element, |_| Ok(()))?,
        }
    }
    sanity::check_indices(&faces.corners, vertices.positions.len())?;
    sanity::check_indices(&edges, vertices.positions.len())?;

    let mut model = Model::default();
    read_materials(&header, folder, &mut model)?;
    let primitives = if !faces.corners.is_empty() {
        faces.into_primitives(vertices, &model.materials)?
    } else if !edges.is_empty() {
        vec![Primitive { topology: Topology::Lines, indices: edges, ..vertices }]
    } else {
        vec![point_cloud(&vertices, &mut model.warnings)]
    };
    polygons::place(&mut model, primitives, Affine3A::IDENTITY);
    Ok(model)
}

fn has(element: &ElementDef, slot: usize) -> bool {
    element.properties.keys().any(|name| records::slot(name) == Some(slot))
}

fn index(number: i64) -> Result<u32> {
    number.try_into().map_err(|_| format!("vertex index {number} is out of range"))
}

/// The colours of an element's records, gathered before their scale is known.
struct Colors {
    values: Vec<[f32; 3]>,
    /// The first channel's name and type.
    channel: Option<(String, PropertyType)>,
}

impl Colors {
    fn new(element: &ElementDef) -> Self {
        let red = element.properties.values().find(|property| records::slot(&property.name) == Some(COLOR));
        Self { values: Vec::new(), channel: red.map(|red| (red.name.clone(), red.data_type.clone())) }
    }

    fn push(&mut self, record: &Record) {
        if self.channel.is_some() {
            self.values.push([0, 1, 2].map(|channel| record.numbers[COLOR + channel] as f32));
        }
    }

    /// Alpha is left out: programs fill it with zeros, or with a scanner's confidence.
    fn finish(self) -> Vec<[u8; 4]> {
        let highest = self.values.as_flattened().iter().fold(0.0, |highest, &value| value.max(highest));
        let (scale, offset) = match self.channel {
            // The constant term of a Gaussian splat's spherical harmonics.
            Some((name, _)) if name == "f_dc_0" => (0.282_094_79, 0.5),
            Some((_, PropertyType::Scalar(ScalarType::Float | ScalarType::Double))) if highest < 1.5 => (1.0, 0.0),
            _ if highest > 255.0 => (1.0 / 65535.0, 0.0),
            _ => (1.0 / 255.0, 0.0),
        };
        let byte = |value: f32| color::byte(f64::from(value) * scale + offset);
        // All black is what a program writes when it has no colours.
        let values = self.values.iter().filter(|_| highest > 0.0 || offset > 0.0);
        values.map(|&[red, green, blue]| [byte(red), byte(green), byte(blue), 255]).collect()
    }
}

fn read_vertices(body: &mut Body<'_>, element: &ElementDef) -> Result<Primitive> {
    ensure!(has(element, POSITION) && has(element, POSITION + 1), "its vertices have no x and y");
    let (mut vertices, mut positions, mut colors) = (Primitive::default(), Vec::new(), Colors::new(element));
    let (has_normals, has_uvs) = (has(element, NORMAL), has(element, UV));
    body.read(element, |vertex| {
        let numbers = &vertex.numbers;
        positions.push(DVec3::from_slice(&numbers[POSITION..]));
        vertices.normals.extend(has_normals.then(|| DVec3::from_slice(&numbers[NORMAL..]).as_vec3().to_array()));
        vertices.uvs.extend(has_uvs.then(|| uv(&numbers[UV..])));
        colors.push(&vertex);
        Ok(())
    })?;
    let placement = Placement::of(positions.iter().copied().filter(|at| at.is_finite()));
    vertices.positions = positions.into_iter().map(|at| placement.apply(at)).collect();
    Ok(Primitive { colors: colors.finish(), ..vertices })
}

fn uv(numbers: &[f64]) -> [f32; 2] {
    [numbers[0] as f32, (1.0 - numbers[1]) as f32]
}

/// Depth cameras mark the points that they missed with NaN.
fn point_cloud(vertices: &Primitive, warnings: &mut Vec<String>) -> Primitive {
    let all = 0..vertices.positions.len() as u32;
    let seen: Vec<_> = all.filter(|&point| sanity::all_finite(&vertices.positions[point as usize])).collect();
    if let missed @ 1.. = vertices.positions.len() - seen.len() {
        warnings.push(format!("{missed} points are NaN or infinite and are left out"));
    }
    vertices.unshared(&seen, Topology::Points)
}

/// One material for each `comment TextureFile`, or a plain one.
fn read_materials(header: &Header, folder: &Folder<'_>, model: &mut Model) -> Result<()> {
    let comments = header.comments.iter().map(|comment| text::split_word(comment));
    let names = comments.filter(|(keyword, _)| keyword.eq_ignore_ascii_case("TextureFile"));
    let encoded: Vec<_> = names.map(|(_, name)| Encoded::named(name, folder)).collect();
    for image in images::decode(&encoded, &mut model.warnings)? {
        let mut material = polygons::plain_material();
        if let Some(image) = image {
            (material.texture, material.color) = (Some(model.textures.len()), [255; 4]);
            model.textures.push(Texture { image: model.images.len(), sampler: Sampler::default() });
            model.images.push(image);
        }
        model.materials.push(material);
    }
    model.materials.extend(encoded.is_empty().then(polygons::plain_material));
    Ok(())
}

/// Polygons, with whatever belongs to them and not to their vertices. Each such list is empty or complete.
#[derive(Default)]
struct Faces {
    corners: Vec<u32>,
    arities: Vec<u32>,
    corner_uvs: Vec<[f32; 2]>,
    colors: Vec<[u8; 4]>,
    textures: Vec<usize>,
}

impl Faces {
    fn read(&mut self, body: &mut Body<'_>, element: &ElementDef) -> Result<()> {
        let (mut colors, is_strips) = (Colors::new(element), element.name == "tristrips");
        let (has_uvs, has_textures) = (element.properties.contains_key("texcoord"), has(element, TEXTURE));
        body.read(element, |face| {
            if is_strips {
                for strip in face.corners.split(|&corner| corner < 0) {
                    let strip = strip.iter().map(|&corner| index(corner)).collect::<Result<Vec<_>>>()?;
                    self.corners.extend(polygons::strip_triangles(&strip).flatten());
                    self.arities.extend(strip.iter().skip(2).map(|_| 3));
                }
                return Ok(());
            }
            for (place, &corner) in face.corners.iter().enumerate() {
                self.corners.push(index(corner)?);
                self.corner_uvs
                    .extend(has_uvs.then(|| face.corner_uvs.get(2 * place..2 * place + 2).map_or([0.0; 2], uv)));
            }
            self.arities.push(face.corners.len() as u32);
            self.textures.extend(has_textures.then_some(face.numbers[TEXTURE] as usize));
            colors.push(&face);
            Ok(())
        })?;
        self.colors.extend(colors.finish());
        Ok(())
    }

    fn into_primitives(self, mut vertices: Primitive, materials: &[Material]) -> Result<Vec<Primitive>> {
        ensure!(sanity::all_finite(vertices.positions.as_flattened()), "{}", sanity::NOT_FINITE);
        let has_texture = materials.iter().any(|material| material.texture.is_some());
        let by_corner_uvs = has_texture && self.corner_uvs.len() == self.corners.len();
        let is_textured = by_corner_uvs || has_texture && !vertices.uvs.is_empty();
        if is_textured {
            vertices.colors = Vec::new();
        }
        let by_face_colors = !is_textured && vertices.colors.is_empty() && self.colors.len() == self.arities.len();
        let shares_vertices = !by_corner_uvs && !by_face_colors && materials.len() == 1;

        let mut parts: Vec<_> =
            (0..materials.len()).map(|material| Primitive { material, ..Primitive::default() }).collect();
        let (mut triangulator, mut first) = (Triangulator::default(), 0);
        for (face, &arity) in self.arities.iter().enumerate() {
            let corners = &self.corners[first..first + arity as usize];
            let part = &mut parts[self.textures.get(face).map_or(0, |&texture| texture.min(materials.len() - 1))];
            for &place in triangulator.cut(&vertices.positions, corners)? {
                part.indices.push(corners[place as usize]);
                part.uvs.extend(by_corner_uvs.then(|| self.corner_uvs[first + place as usize]));
                part.colors.extend(by_face_colors.then(|| self.colors[face]));
            }
            first += corners.len();
        }
        if shares_vertices {
            return Ok(vec![Primitive { indices: parts.remove(0).indices, ..vertices }]);
        }
        let complete = |part: Primitive| {
            let copied = vertices.unshared(&part.indices, Topology::Triangles);
            let uvs = if by_corner_uvs { part.uvs } else { copied.uvs };
            let colors = if by_face_colors { part.colors } else { copied.colors };
            Primitive { material: part.material, uvs, colors, ..copied }
        };
        Ok(parts.into_iter().map(complete).collect())
    }
}
