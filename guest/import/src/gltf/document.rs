//! From a file's bytes to its JSON.

use std::borrow::Cow;

use gltf::json::Root;
use serde_json::{Value, json};

use crate::error::{Result, ensure};
use crate::text;

/// Extensions that a file may require. Those of lighting are among them, as Smalti has its own light.
const EXTENSIONS: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_transform",
];

const OLD: &str = "it is glTF 1.0, and Smalti reads glTF 2.0";

/// A file's JSON, and its binary chunk if it is a GLB that has one.
pub fn parse(bytes: &[u8]) -> Result<(Root, Option<Cow<'_, [u8]>>)> {
    let (json, binary) = match bytes.strip_prefix(b"glTF") {
        Some([1, 0, 0, 0, ..]) => return Err(OLD.into()),
        Some([_, _, _, _, 0..12, 0, 0, 0, ..]) => return Err("the GLB header gives an impossible length".into()),
        Some(_) => {
            let glb = gltf::Glb::from_slice(bytes);
            let glb = glb.map_err(|error| format!("the GLB file is damaged or cut short: {error}"))?;
            (glb.json, glb.bin)
        }
        None => (bytes.into(), None),
    };
    let json = text::decode(&json);
    let mut json: Value = serde_json::from_str(json.trim_end_matches(['\0', '\x1a'])).map_err(|error| {
        let line = json.lines().nth(error.line().saturating_sub(1)).unwrap_or_default().as_bytes();
        let found: Vec<_> = line.iter().skip(error.column().saturating_sub(1)).take(20).copied().collect();
        format!("not valid glTF JSON: {error}, at \"{}\"", text::decode(&found))
    })?;
    ensure!(json["asset"].is_object(), "not a glTF file: it has no \"asset\"");
    ensure!(!json["asset"]["version"].as_str().is_some_and(|version| version.starts_with('1')), "{OLD}");
    for name in json["extensionsRequired"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        ensure!(EXTENSIONS.contains(&name), "it requires the extension {name}, which Smalti does not have");
    }
    relax(&mut json);
    let root = serde_path_to_error::deserialize(json).map_err(|error| format!("not valid glTF: {error}"))?;
    Ok((root, binary))
}

/// Rewrites what glTF allows, or exporters write, but the `gltf` crate's types cannot hold.
fn relax(json: &mut Value) {
    fn each<'a>(json: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> {
        json.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
    }
    plain_values(json);
    for scene in each(json, "scenes").filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(json!([]));
    }
    for animation in each(json, "animations") {
        if let Some(Value::Array(channels)) = animation.get_mut("channels") {
            channels.retain(|channel| !channel["target"]["node"].is_null());
        }
    }
}

/// Takes out nulls, and makes integers of numbers like 3.0.
fn plain_values(json: &mut Value) {
    match json {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(plain_values);
        }
        Value::Array(items) => items.iter_mut().for_each(plain_values),
        Value::Number(number) => {
            if let Some(whole) = number.as_f64().filter(|&value| value == f64::from(value as u32)) {
                *number = (whole as u32).into();
            }
        }
        _ => {}
    }
}
