//! `KHR_draco_mesh_compression`, decoded by `draco-core`.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder};
use gltf::json;
use serde_json::Value;

use super::accessor::Accessor;
use super::{File, extension, index};
use crate::error::Result;
use crate::limits;

/// A decompressed primitive.
pub struct Draco<'a> {
    mesh: Mesh,
    attributes: &'a Value,
}

impl<'a> Draco<'a> {
    /// Decompresses a primitive, if it is compressed.
    pub fn decode(file: &File<'_>, primitive: &'a json::mesh::Primitive) -> Result<Option<Self>> {
        let others = primitive.extensions.as_ref().map(|extensions| &extensions.others);
        let Some(packing) = extension(others, &["KHR_draco_mesh_compression"]) else { return Ok(None) };
        let view = index(&packing["bufferView"]).ok_or("its Draco data names no buffer view")?;
        let most =
            DecodeLimits::default().with_max_faces(limits::TRIANGLES.most).with_max_points(limits::VERTICES.most);
        let mut packed = DecoderBuffer::new(file.buffers.view(view)?.0).with_limits(most);
        let mut mesh = Mesh::new();
        MeshDecoder::new()
            .decode(&mut packed, &mut mesh)
            .map_err(|error| format!("its Draco data is damaged: {error}"))?;
        Ok(Some(Self { mesh, attributes: &packing["attributes"] }))
    }

    /// Three for each triangle.
    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().as_flattened().iter().map(|point| point.0).collect()
    }

    /// The attribute of this name, if it is among the compressed ones.
    pub fn attribute(&self, name: &str, normalized: bool) -> Option<Accessor<'static>> {
        let attribute = self.mesh.attribute_by_unique_id(self.attributes[name].as_u64()?.try_into().ok()?)?;
        let width = usize::from(attribute.num_components()).max(1);
        let mut floats = attribute.read_f32s(self.mesh.num_points(), width);
        let full = match attribute.data_type() {
            DataType::Int8 if normalized => 127.0,
            DataType::Uint8 if normalized => 255.0,
            DataType::Int16 if normalized => 32767.0,
            DataType::Uint16 if normalized => 65535.0,
            _ => 1.0,
        };
        floats.iter_mut().for_each(|float| *float /= full);
        Some(Accessor::of_floats(&floats, width))
    }
}
