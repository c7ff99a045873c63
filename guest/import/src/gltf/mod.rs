//! glTF 2.0 and GLB, parsed by the `gltf` crate.
//!
//! The crate's own validation refuses compressed files and its readers know no quantized data, so this module takes
//! its JSON types and checks each index and range where it is used.

mod accessor;
mod animation;
mod buffers;
mod document;
mod draco;
mod materials;
mod nodes;
mod primitives;

use gltf::json::validation::Checked;
use gltf::json::{Index, Root};
use serde_json::{Map, Value};

use crate::error::Result;
use crate::files::Folder;
use crate::{Mesh, Model, parallel};
use buffers::Buffers;

/// Reads the default scene, and only what that uses.
pub fn read(bytes: &[u8], folder: &Folder<'_>) -> Result<Model> {
    let (root, binary) = document::parse(bytes)?;
    let file = File { root: &root, buffers: Buffers::new(&root, binary, folder) };
    let mut model = Model::default();
    let used = nodes::read(&file, &mut model)?;
    let sources = used.meshes.iter().map(|&index| Ok((index, get(&root.meshes, index, "mesh")?)));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let all_primitives = || sources.iter().flat_map(|(_, mesh)| &mesh.primitives);
    let reader = primitives::Reader::new(&file, all_primitives())?;
    let looks = materials::read(&file, all_primitives(), &mut model)?;
    let meshes = parallel::map(&sources, |(index, mesh)| {
        let primitives = reader.read_mesh(mesh, &looks).map_err(|cause| format!("mesh {index}: {cause}"))?;
        Ok(Mesh { primitives })
    });
    model.meshes = meshes.into_iter().collect::<Result<_>>()?;
    animation::read_skins(&file, &used, &mut model)?;
    animation::read_animations(&file, &used, &mut model)?;
    Ok(model)
}

/// A parsed file and its binary data.
struct File<'a> {
    root: &'a Root,
    buffers: Buffers<'a>,
}

fn get<'a, T>(table: &'a [T], index: Index<T>, what: &str) -> Result<&'a T> {
    table.get(index.value()).ok_or_else(|| format!("{what} {index} is out of range: there are {}", table.len()))
}

fn valid<T: Copy>(value: &Checked<T>, what: &str) -> Result<T> {
    match value {
        Checked::Valid(value) => Ok(*value),
        Checked::Invalid => Err(format!("{what} is not one that glTF defines")),
    }
}

/// The first of `names` among the extensions that the `gltf` crate leaves as plain JSON.
fn extension<'a>(others: Option<&'a Map<String, Value>>, names: &[&str]) -> Option<&'a Value> {
    names.iter().find_map(|name| others?.get(*name))
}

/// An index that an extension holds.
fn index<T>(value: &Value) -> Option<Index<T>> {
    Some(Index::new(value.as_u64()?.try_into().ok()?))
}
