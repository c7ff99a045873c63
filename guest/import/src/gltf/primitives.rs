//! A mesh's vertices and indices.

use std::collections::HashMap;

use glam::{Affine2, Vec4};
use gltf::json::mesh::{Mode, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{self, Index};

use super::accessor::Accessor;
use super::draco::Draco;
use super::materials::{Look, Looks};
use super::{File, get, valid};
use crate::error::{Result, ensure};
use crate::sanity::{all_finite, check_indices};
use crate::{MorphTarget, Primitive, Topology, color, limits};

type Source = json::mesh::Primitive;

/// How many morph targets each primitive of a mesh is given.
pub fn target_count(mesh: &json::Mesh) -> usize {
    mesh.primitives.iter().filter_map(|primitive| Some(primitive.targets.as_ref()?.len())).max().unwrap_or(0)
}

fn attribute_id(source: &Source, semantic: Semantic) -> Option<Index<json::Accessor>> {
    source.attributes.get(&Checked::Valid(semantic)).copied()
}

/// Reads primitives whose total size is known to be within the limits.
pub struct Reader<'a> {
    file: &'a File<'a>,
    /// How many primitives use each accessor of positions.
    users: HashMap<usize, usize>,
}

impl<'a> Reader<'a> {
    /// Checks the declared sizes of all the primitives that will be read.
    pub fn new<'p>(file: &'a File<'a>, sources: impl Iterator<Item = &'p Source>) -> Result<Self> {
        let sources: Vec<_> = sources.filter_map(|s| Some((s, attribute_id(s, Semantic::Positions)?))).collect();
        let mut users = HashMap::new();
        sources.iter().for_each(|(_, positions)| *users.entry(positions.value()).or_default() += 1);
        let count = |id| get(&file.root.accessors, id, "accessor").map(|accessor| u128::from(accessor.count.0));
        let (mut triangles, mut vertices) = (0, 0);
        for (source, positions) in sources {
            let (stored, corners) = (count(positions)?, count(source.indices.unwrap_or(positions))?);
            triangles += match valid(&source.mode, "a primitive's mode")? {
                Mode::Triangles => corners / 3,
                Mode::Lines => corners / 2,
                _ => corners,
            };
            let kept = if users[&positions.value()] > 1 { stored.min(corners) } else { stored };
            vertices += kept * (1 + source.targets.as_ref().map_or(0, Vec::len) as u128);
        }
        limits::TRIANGLES.check(triangles)?;
        limits::VERTICES.check(vertices)?;
        Ok(Self { file, users })
    }

    /// The primitives of a mesh that have something to draw.
    pub fn read_mesh(&self, mesh: &json::Mesh, looks: &Looks) -> Result<Vec<Primitive>> {
        let (mut primitives, targets) = (Vec::new(), target_count(mesh));
        for source in &mesh.primitives {
            if let Some(mut primitive) = self.read(source, &looks[&source.material.map(|id| id.value())])? {
                primitive.targets.resize(targets, MorphTarget::default());
                primitives.push(primitive);
            }
        }
        Ok(primitives)
    }

    fn read(&self, source: &Source, look: &Look) -> Result<Option<Primitive>> {
        let Some(positions_id) = attribute_id(source, Semantic::Positions) else { return Ok(None) };
        let draco = Draco::decode(self.file, source)?;
        let mut vertices = Vertices { file: self.file, source, draco, count: 0, pick: None };
        let positions = vertices.open(Semantic::Positions, positions_id)?;
        vertices.count = positions.count;
        let mode = valid(&source.mode, "a primitive's mode")?;
        let (topology, mut indices) = match (&vertices.draco, source.indices) {
            (Some(draco), _) if mode != Mode::Points => (Topology::Triangles, draco.indices()),
            (None, Some(id)) => as_list(mode, Accessor::open(self.file, id)?.indices()?),
            _ => as_list(mode, (0..positions.count as u32).collect()),
        };
        check_indices(&indices, positions.count)?;
        if indices.is_empty() {
            return Ok(None);
        }
        // Many primitives may share one large array, and a whole copy for each would take quadratic memory.
        if self.users[&positions_id.value()] > 1 && indices.len() < positions.count {
            vertices.pick = Some(compact(&mut indices));
        }

        let mut primitive = Primitive { topology, material: look.material, indices, ..Primitive::default() };
        primitive.positions = vertices.floats(positions)?;
        primitive.normals = vertices.attribute(Semantic::Normals)?;
        if let Some((set, transform)) = look.uvs {
            primitive.uvs = vertices.attribute(Semantic::TexCoords(set))?;
            if transform != Affine2::IDENTITY {
                primitive.uvs.iter_mut().for_each(|uv| *uv = transform.transform_point2((*uv).into()).into());
            }
        }
        let tinted = |color| color::encode((Vec4::from(color) * Vec4::from(look.factor)).into());
        primitive.colors = vertices.attribute(Semantic::Colors(0))?.into_iter().map(tinted).collect();
        (primitive.joints, primitive.weights) = vertices.influences()?;
        for target in source.targets.iter().flatten() {
            let normals = target.normals.filter(|_| !primitive.normals.is_empty());
            let (positions, normals) = (vertices.offsets(target.positions)?, vertices.offsets(normals)?);
            primitive.targets.push(MorphTarget { positions, normals });
        }
        Ok(Some(primitive))
    }
}

/// The attributes of one primitive.
struct Vertices<'a> {
    file: &'a File<'a>,
    source: &'a Source,
    draco: Option<Draco<'a>>,
    count: usize,
    /// The vertices to keep, if not all.
    pick: Option<Vec<u32>>,
}

type Influences = (Vec<[u16; 4]>, Vec<[f32; 4]>);

impl<'a> Vertices<'a> {
    fn open(&self, semantic: Semantic, id: Index<json::Accessor>) -> Result<Accessor<'a>> {
        let is_fraction = matches!(semantic, Semantic::Colors(_) | Semantic::Weights(_));
        let normalized = is_fraction || get(&self.file.root.accessors, id, "accessor")?.normalized;
        let compressed = self.draco.as_ref().and_then(|draco| draco.attribute(&semantic.to_string(), normalized));
        let accessor = compressed.map_or_else(|| Accessor::open(self.file, id), Ok)?;
        Ok(if is_fraction { accessor.normalized() } else { accessor })
    }

    fn floats<const N: usize>(&self, accessor: Accessor<'_>) -> Result<Vec<[f32; N]>> {
        ensure!(accessor.count == self.count, "an attribute has {} values for {} vertices", accessor.count, self.count);
        Ok(accessor.floats(self.pick.as_deref()))
    }

    /// Empty if the primitive lacks it.
    fn attribute<const N: usize>(&self, semantic: Semantic) -> Result<Vec<[f32; N]>> {
        attribute_id(self.source, semantic.clone()).map_or(Ok(Vec::new()), |id| self.floats(self.open(semantic, id)?))
    }

    fn offsets(&self, id: Option<Index<json::Accessor>>) -> Result<Vec<[f32; 3]>> {
        let offsets = id.map_or(Ok(Vec::new()), |id| self.floats(Accessor::open(self.file, id)?))?;
        ensure!(all_finite(offsets.as_flattened()), "a morph target is not a finite number (NaN or infinity)");
        Ok(offsets)
    }

    /// The four strongest joints of each vertex, from however many sets.
    fn influences(&self) -> Result<Influences> {
        let mut sets = Vec::new();
        for set in 0..4 {
            let (joints, weights) =
                (self.attribute(Semantic::Joints(set))?, self.attribute::<4>(Semantic::Weights(set))?);
            ensure!(all_finite(weights.as_flattened()), "a joint weight is not a finite number (NaN or infinity)");
            if !joints.is_empty() && !weights.is_empty() {
                sets.push((joints, weights));
            }
        }
        let mut all: Vec<(f32, f32)> = Vec::new();
        let strongest = |vertex: usize| {
            all.clear();
            all.extend(
                sets.iter()
                    .flat_map(|(joints, weights): &(Vec<[f32; 4]>, _)| joints[vertex].into_iter().zip(weights[vertex])),
            );
            all.sort_by(|a, b| b.1.total_cmp(&a.1));
            let weights = Vec4::from(std::array::from_fn(|place| all[place].1.max(0.0)));
            let weights = if weights == Vec4::ZERO { Vec4::X } else { weights / weights.element_sum() };
            // Exporters leave rubbish in the slots that have no weight.
            let joints = std::array::from_fn(|place| if weights[place] > 0.0 { all[place].0 as u16 } else { 0 });
            (joints, weights.to_array())
        };
        Ok((0..sets.first().map_or(0, |(joints, _)| joints.len())).map(strongest).unzip())
    }
}

/// Turns strips, fans and loops into plain lists, and drops a last incomplete triangle or line.
fn as_list(mode: Mode, mut indices: Vec<u32>) -> (Topology, Vec<u32>) {
    if mode == Mode::LineLoop && indices.len() > 1 {
        indices.push(indices[0]);
    }
    let (topology, mut list) = match mode {
        Mode::Points => (Topology::Points, indices),
        Mode::Lines => (Topology::Lines, indices),
        Mode::Triangles => (Topology::Triangles, indices),
        Mode::LineStrip | Mode::LineLoop => (Topology::Lines, indices.windows(2).flatten().copied().collect()),
        Mode::TriangleStrip => (Topology::Triangles, crate::polygons::strip_triangles(&indices).flatten().collect()),
        Mode::TriangleFan => (Topology::Triangles, indices.windows(3).flat_map(|w| [w[1], w[2], indices[0]]).collect()),
    };
    list.truncate(list.len() - list.len() % topology.corners());
    (topology, list)
}

/// Numbers the vertices that are used from zero, and returns their old numbers.
fn compact(indices: &mut [u32]) -> Vec<u32> {
    let mut used = indices.to_vec();
    used.sort_unstable();
    used.dedup();
    indices.iter_mut().for_each(|index| *index = used.partition_point(|old| old < index) as u32);
    used
}
