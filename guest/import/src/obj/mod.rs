//! Wavefront OBJ and MTL, read by `tobj`.

mod materials;
mod statements;

use std::collections::HashMap;

use glam::{Affine3A, DVec3, Vec2, Vec3};
use rustc_hash::FxHashMap;
use tobj::{LoadError, LoadOptions};

use crate::error::{Result, ensure};
use crate::files::Folder;
use crate::placement::Placement;
use crate::polygons::{self, Triangulator};
use crate::{Model, Primitive, Topology, color, limits, sanity, text};
use materials::Look;
use statements::{Geometry, Run, statements};

/// Reads an OBJ file and its material libraries.
pub fn read(bytes: &[u8], folder: &Folder<'_>) -> Result<Model> {
    let text = text::decode(bytes);
    // A quick count refuses most oversized files before any parsing; `Geometry` counts exactly.
    limits::TRIANGLES.check(memchr::memmem::find_iter(text.as_bytes(), "\nf ").count())?;
    let mut geometry = Geometry::new(&text, has_vertex_colors(&text));
    let options = LoadOptions { single_index: true, ..LoadOptions::default() };
    let parsed = tobj::load_obj_buf(&mut geometry, &options, |_| Err(LoadError::OpenFileFailed));
    let mut groups = parsed.map_err(|error| explain(error, &geometry, &text))?.0;
    groups.retain(|group| !group.mesh.indices.is_empty());
    ensure!(
        !groups.is_empty() || !geometry.has_curves,
        "it holds only NURBS curves or surfaces; export it as polygons"
    );
    let positions = || groups.iter().flat_map(|group| group.mesh.positions.as_chunks().0).map(|&at| DVec3::from(at));
    ensure!(positions().all(DVec3::is_finite), "{}", sanity::NOT_FINITE);
    let placement = Placement::of(positions());
    let is_in_bytes = groups.iter().flat_map(|group| &group.mesh.vertex_color).any(|&channel| channel > 1.5);

    let mut model = Model::default();
    let looks = materials::read(&geometry.libraries, &geometry.runs, folder, &mut model)?;
    if geometry.has_curves {
        model.warnings.push("its NURBS curves and surfaces are left out".into());
    }
    let mut builder = Builder::default();
    for (group, run) in groups.into_iter().zip(&geometry.runs) {
        let look = &looks[&run.material[..]];
        let vertices = vertices(&group.mesh, look, placement, if is_in_bytes { 255.0 } else { 1.0 }, &model);
        builder.add(vertices, group.mesh, run)?;
    }
    polygons::place(&mut model, builder.finish(), Affine3A::IDENTITY);
    Ok(model)
}

fn has_vertex_colors(text: &str) -> bool {
    // Three numbers with single spaces between them are the usual case, and need no splitting.
    let is_long = |line: &&str| line.starts_with('v') && line.bytes().filter(u8::is_ascii_whitespace).count() >= 6;
    text::lines(text).filter(is_long).any(|line| {
        let (keyword, rest) = text::split_word(line);
        keyword == "v" && rest.split_whitespace().map_while(text::number).count() >= 6
    })
}

fn explain(error: LoadError, geometry: &Geometry<'_>, text: &str) -> String {
    let quote = |line| statements(text).find(|(number, _)| *number == line).unwrap_or_default().1;
    let (what, part, keyword) = match error {
        LoadError::FaceVertexOutOfBounds => ("vertex", 0, "v"),
        LoadError::FaceTexCoordOutOfBounds => ("texture coordinate", 1, "vt"),
        LoadError::FaceNormalOutOfBounds => ("normal", 2, "vn"),
        _ => {
            let cause = geometry.refusal.clone().unwrap_or_else(|| error.to_string());
            return format!("line {}: {cause}: {}", geometry.line, quote(geometry.line));
        }
    };
    // The library finds these only at the end of a group, so look for the line.
    let mut count = 0;
    for (line, statement) in statements(text) {
        let (word, rest) = text::split_word(&statement);
        count += i64::from(word == keyword);
        let mut indices = rest.split_whitespace().filter_map(|corner| corner.split('/').nth(part)?.parse::<i64>().ok());
        if let ("f" | "l" | "p", Some(index)) = (word, indices.find(|&at| at == 0 || at > count || at < -count)) {
            return format!("line {line}: {what} index {index} is out of range: there are {count}");
        }
    }
    format!("a {what} index is out of range")
}

/// A group's vertices, as a primitive with no indices.
fn vertices(mesh: &tobj::Mesh, look: &Look, placement: Placement, full_color: f64, model: &Model) -> Primitive {
    let material = &model.materials[look.material];
    let color = |&[red, green, blue]: &[f64; 3]| {
        let [r, g, b] = [red, green, blue].map(|channel| color::byte(channel / full_color));
        if red < 0.0 { material.color } else { [r, g, b, material.color[3]] }
    };
    let uv = |&[u, v]: &[f64; 2]| look.uv_transform.transform_point2(Vec2::new(u as f32, v as f32)).into();
    let mut vertices = Primitive { material: look.material, ..Primitive::default() };
    vertices.positions = mesh.positions.as_chunks().0.iter().map(|&at| placement.apply(at.into())).collect();
    // An attribute that only some corners of a face have is of no use.
    let count = vertices.positions.len();
    if mesh.normals.len() == 3 * count {
        vertices.normals = mesh.normals.as_chunks().0.iter().map(|&n| DVec3::from(n).as_vec3().into()).collect();
    }
    if material.texture.is_some() && mesh.texcoords.len() == 2 * count {
        vertices.uvs = mesh.texcoords.as_chunks().0.iter().map(uv).collect();
    } else {
        // Scanners write the texture's own colours at the vertices too, so a texture replaces them.
        vertices.colors = mesh.vertex_color.as_chunks().0.iter().map(color).collect();
    }
    vertices
}

/// Joins groups that can be drawn together.
#[derive(Default)]
struct Builder {
    primitives: Vec<Primitive>,
    /// By material, corners of a shape, and whether there are normals and UVs.
    places: HashMap<(usize, usize, bool, bool), usize>,
    triangulator: Triangulator,
    /// The sum of the normals of the faces of a smoothing group that meet at a position.
    smooth_sums: FxHashMap<(u32, [u32; 3]), Vec3>,
    /// Primitive, vertices and smoothing group of normals that wait for those sums.
    smoothed: Vec<(usize, std::ops::Range<usize>, u32)>,
}

impl Builder {
    fn add(&mut self, mut vertices: Primitive, mesh: tobj::Mesh, run: &Run) -> Result<()> {
        let (mut points, mut lines, mut rest) = (Vec::new(), Vec::new(), &mesh.indices[..]);
        for &arity in &mesh.face_arities {
            let corners = rest.split_off(..arity as usize).unwrap_or_default();
            match arity {
                1 => points.extend(corners),
                2 => lines.extend(corners),
                _ => {
                    let places = self.triangulator.cut(&vertices.positions, corners)?;
                    vertices.indices.extend(places.iter().map(|&place| corners[place as usize]));
                }
            }
        }
        // With no arities, every face is a triangle.
        vertices.indices.extend(rest);
        self.append(vertices.unshared(&points, Topology::Points));
        self.append(vertices.unshared(&lines, Topology::Lines));

        let smooth = run.smoothing != 0 && vertices.normals.is_empty();
        if smooth {
            vertices.normals = vec![[0.0; 3]; vertices.positions.len()];
            let mut sums = vec![Vec3::ZERO; vertices.positions.len()];
            for &triangle in vertices.indices.as_chunks().0 {
                let normal = polygons::area_vector(&vertices.positions, triangle);
                triangle.iter().for_each(|&corner| sums[corner as usize] += normal);
            }
            for (at, sum) in vertices.positions.iter().zip(sums) {
                *self.smooth_sums.entry((run.smoothing, at.map(f32::to_bits))).or_default() += sum;
            }
        }
        if let Some((place, added)) = self.append(vertices).filter(|_| smooth) {
            self.smoothed.push((place, added, run.smoothing));
        }
        Ok(())
    }

    /// Returns the primitive that took the vertices, and where they are in it.
    fn append(&mut self, part: Primitive) -> Option<(usize, std::ops::Range<usize>)> {
        part.indices.first()?;
        let key = (part.material, part.topology.corners(), part.normals.is_empty(), part.uvs.is_empty());
        let place = *self.places.entry(key).or_insert(self.primitives.len());
        let Some(whole) = self.primitives.get_mut(place) else {
            self.primitives.push(part);
            return Some((place, 0..self.primitives[place].positions.len()));
        };
        let first = whole.positions.len();
        whole.indices.extend(part.indices.iter().map(|index| first as u32 + index));
        whole.positions.extend(part.positions);
        whole.normals.extend(part.normals);
        whole.uvs.extend(part.uvs);
        whole.colors.extend(part.colors);
        Some((place, first..whole.positions.len()))
    }

    fn finish(mut self) -> Vec<Primitive> {
        for (place, vertices, group) in self.smoothed {
            let primitive = &mut self.primitives[place];
            for vertex in vertices {
                let sum = self.smooth_sums[&(group, primitive.positions[vertex].map(f32::to_bits))];
                primitive.normals[vertex] = sum.as_dvec3().normalize_or_zero().as_vec3().into();
            }
        }
        self.primitives
    }
}
