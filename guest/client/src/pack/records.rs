//! Writes a model's data into a pack, and lists the records that point at it.

use std::collections::HashMap;

use smalti_import::{self as import, Alpha, Model};
use smalti_protocol::pack::{
    Animation, Camera, Error, Header, Joint, Material, MorphTarget, NONE, Node, Primitive, Span, Tables, Track, Writer,
};

use super::animation;
use super::prepare::{self, Prepared};

/// The tables of a pack while it is being written.
#[derive(Default)]
pub(super) struct Records {
    nodes: Vec<Node>,
    primitives: Vec<Primitive>,
    materials: Vec<Material>,
    textures: Vec<Span>,
    cameras: Vec<Camera>,
    joints: Vec<Joint>,
    targets: Vec<MorphTarget>,
    pub animations: Vec<Animation>,
    tracks: Vec<Track>,
}

/// An upper bound on the words of a model's pack, meshes and textures aside.
pub(super) fn most_words(model: &Model) -> usize {
    // No record is larger than a track, and this leaves room for a track's constant curves and for padding.
    const RECORD: usize = size_of::<Track>();
    let primitive = |it: &import::Primitive| {
        let per_vertex = if prepare::is_deformable(it) { 12 + 6 * it.targets.len() } else { 0 };
        per_vertex * it.positions.len() + RECORD * (1 + it.targets.len())
    };
    let channel = |it: &import::Channel| RECORD + it.times.len() + it.values.len();
    let animation = |it: &import::Animation| RECORD + it.name.len() + it.channels.iter().map(channel).sum::<usize>();
    RECORD
        + Header::WORDS as usize
        + RECORD * model.textures.len()
        + prepare::primitives(model).map(primitive).sum::<usize>()
        + model.nodes.iter().map(|it| RECORD + it.weights.len()).sum::<usize>()
        + model.cameras.iter().map(|it| RECORD + it.name.len() + it.node_name.len()).sum::<usize>()
        + model.skins.iter().map(|it| RECORD * it.joints.len()).sum::<usize>()
        + model.animations.iter().map(animation).sum::<usize>()
}

impl Records {
    pub fn write(model: &Model, prepared: Prepared, writer: &mut Writer) -> Result<Self, Error> {
        let mut records = Self::default();
        for words in prepared.textures {
            records.textures.push(writer.data(&words)?);
        }
        let mut materials = HashMap::new();
        for (primitive, words) in prepare::primitives(model).zip(prepared.meshes) {
            let vertex_colors = !primitive.colors.is_empty();
            let material = *materials.entry((primitive.material, vertex_colors)).or_insert_with(|| {
                append(&mut records.materials, [material(&model.materials[primitive.material], vertex_colors)]).start
            });
            let rigid = Primitive::rigid(writer.data(&words)?, material);
            let record = match prepare::is_deformable(primitive) {
                true => records.write_vertices(rigid, primitive, writer)?,
                false => rigid,
            };
            records.primitives.push(record);
        }
        records.write_nodes(model, writer)?;
        for camera in &model.cameras {
            let (name, node_name) = (writer.data(camera.name.as_bytes())?, writer.data(camera.node_name.as_bytes())?);
            records.cameras.push(Camera { name, node_name, ..Camera::new(camera.node as u32, camera.lens) });
        }
        for source in &model.animations {
            records.animations.push(Animation {
                name: writer.data(source.name.as_bytes())?,
                duration: source.channels.iter().filter_map(|it| it.times.last().copied()).fold(0.0, f32::max),
                tracks: append(&mut records.tracks, animation::tracks(model, source, writer)?),
                ..Animation::default()
            });
        }
        Ok(records)
    }

    pub fn tables(&self) -> Tables<'_> {
        let Self { nodes, primitives, materials, textures, cameras, joints, targets, animations, tracks } = self;
        Tables { nodes, primitives, materials, textures, cameras, joints, targets, animations, tracks }
    }

    fn write_vertices(
        &mut self,
        rigid: Primitive,
        source: &import::Primitive,
        writer: &mut Writer,
    ) -> Result<Primitive, Error> {
        let target = |it: &import::MorphTarget| {
            Ok(MorphTarget { positions: writer.data(&it.positions)?, normals: writer.data(&it.normals)? })
        };
        let targets = source.targets.iter().map(target).collect::<Result<Vec<_>, Error>>()?;
        Ok(Primitive {
            positions: writer.data(&source.positions)?,
            normals: writer.data(&source.normals)?,
            joints: writer.data(&source.joints)?,
            weights: writer.data(&source.weights)?,
            targets: append(&mut self.targets, targets),
            ..rigid
        })
    }

    fn write_nodes(&mut self, model: &Model, writer: &mut Writer) -> Result<(), Error> {
        let mut meshes = vec![];
        let mut start = 0;
        for mesh in &model.meshes {
            let len = mesh.primitives.len() as u32;
            meshes.push(Span { start, len });
            start += len;
        }
        let skins: Vec<_> = model.skins.iter().map(|skin| append(&mut self.joints, joints(skin))).collect();
        for node in &model.nodes {
            self.nodes.push(Node {
                parent: node.parent.map_or(NONE, |parent| parent as u32),
                transform: node.transform.matrix().to_cols_array(),
                primitives: node.mesh.map_or(Span::EMPTY, |mesh| meshes[mesh]),
                joints: node.skin.map_or(Span::EMPTY, |skin| skins[skin]),
                weights: writer.data(&node.weights)?,
            });
        }
        Ok(())
    }
}

/// Adds records to a table and says where they are.
fn append<T>(table: &mut Vec<T>, records: impl IntoIterator<Item = T>) -> Span {
    let start = table.len();
    table.extend(records);
    Span { start: start as u32, len: (table.len() - start) as u32 }
}

fn joints(skin: &import::Skin) -> impl Iterator<Item = Joint> {
    let pairs = skin.joints.iter().zip(&skin.inverse_binds);
    pairs.map(|(&node, matrix)| Joint { node: node as u32, inverse_bind: matrix.to_cols_array() })
}

fn material(source: &import::Material, vertex_colors: bool) -> Material {
    let (alpha, cutoff) = match source.alpha {
        Alpha::Opaque => (0, 0.0),
        Alpha::Mask(cutoff) => (Material::MASK, cutoff),
        Alpha::Blend => (Material::BLEND, 0.0),
    };
    let flag = |flag, is_set| if is_set { flag } else { 0 };
    Material {
        color: source.color,
        texture: source.texture.map_or(NONE, |texture| texture as u32),
        flags: alpha
            | flag(Material::DOUBLE_SIDED, source.double_sided)
            | flag(Material::UNLIT, source.unlit)
            | flag(Material::VERTEX_COLORS, vertex_colors),
        cutoff,
    }
}
