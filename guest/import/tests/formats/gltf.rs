use bytemuck::{Pod, cast_slice};
use glam::{Vec2, Vec3};
use optimesh::{indexcodec, vertexcodec};
use serde_json::{Value, json};
use smalti_import::{Alpha, Filter, Interpolation, Lens, Model, Property, Topology, Wrap};

use crate::support::*;

const SQUARE: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
const BYTE: u32 = 5121;
const SHORT: u32 = 5123;
const FLOAT: u32 = 5126;

/// A file in the making: one node with one fan over [`SQUARE`].
#[derive(Clone)]
pub struct File {
    json: Value,
    binary: Vec<u8>,
}

impl File {
    pub fn new() -> Self {
        let json = json!({
            "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 6}]}],
            "buffers": [{"byteLength": 0}], "bufferViews": [], "accessors": [],
        });
        let mut file = Self { json, binary: Vec::new() };
        file.accessor(&SQUARE, FLOAT, "VEC3");
        file
    }

    fn push(&mut self, table: &str, item: Value) -> usize {
        let table = self.json[table].as_array_mut().unwrap();
        table.push(item);
        table.len() - 1
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len()});
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    fn accessor<T: Pod>(&mut self, elements: &[T], component: u32, shape: &str) -> usize {
        let view = self.view(cast_slice(elements));
        self.push(
            "accessors",
            json!({"bufferView": view, "count": elements.len(), "componentType": component, "type": shape}),
        )
    }

    fn attribute<T: Pod>(&mut self, name: &str, elements: &[T], component: u32, shape: &str) {
        self.primitive()["attributes"][name] = self.accessor(elements, component, shape).into();
    }

    fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    fn with(mut self, key: &str, value: Value) -> Self {
        self.json[key] = value;
        self
    }

    pub fn glb(&self) -> Vec<u8> {
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        let json = self.json.to_string().into_bytes().into();
        gltf::Glb { header, json, bin: Some(self.binary.clone().into()) }.to_vec().unwrap()
    }

    fn load(&self) -> Model {
        load("a.glb", self.glb())
    }

    #[track_caller]
    fn assert_refused(&self, cause: &str) {
        assert_refused("a.glb", self.glb(), cause);
    }
}

#[test]
fn embedded_external_and_binary_data_give_one_model() {
    let file = File::new();
    let naming =
        |uri: &str| format!("{:#}", file.clone().with("buffers", json!([{"byteLength": 48.0, "uri": uri}])).json);
    let embedded = naming(&file.binary.iter().fold("data:,".into(), |uri: String, byte| format!("{uri}%{byte:02x}")));
    assert_same_however_saved("a.gltf", &embedded);
    assert_eq!(load("a.gltf", embedded), file.load());
    let external = naming("data\\\\My%20Mesh.BIN");
    assert_eq!(
        load_files(&[("a.gltf", external.as_bytes()), ("data/my mesh.bin", &file.binary)]).unwrap(),
        file.load()
    );
    assert_refused("a.gltf", naming("gone.bin"), "buffer gone.bin: it was not found");
    assert_refused("a.gltf", naming("http://example.invalid/a.bin"), "does not read from the network");
    assert_refused("a.gltf", naming("."), "not an ordinary file");
}

#[test]
fn all_seven_modes_become_lists() {
    use Topology::{Lines, Points, Triangles};
    let lists: [(_, &[u32]); 7] = [
        (Points, &[0, 1, 2, 3]),
        (Lines, &[0, 1, 2, 3]),
        (Lines, &[0, 1, 1, 2, 2, 3, 3, 0]),
        (Lines, &[0, 1, 1, 2, 2, 3]),
        (Triangles, &[0, 1, 2]),
        (Triangles, &[0, 1, 2, 1, 3, 2]),
        (Triangles, &[1, 2, 0, 2, 3, 0]),
    ];
    for (mode, list) in lists.into_iter().enumerate() {
        let mut file = File::new();
        file.primitive()["mode"] = mode.into();
        let model = file.load();
        assert_eq!((first(&model).topology, &first(&model).indices[..]), list, "mode {mode}");
    }
}

#[test]
fn accessors_may_be_interleaved_quantized_and_sparse() {
    let mut file = File::new();
    file.attribute("POSITION", &[[1i16, 2, -3, 0, 0, 0, 32767, 0]; 4], 5122, "VEC3");
    file.json["bufferViews"][1]["byteStride"] = 16.into();
    let normals = json!({"bufferView": 1, "byteOffset": 8, "count": 4, "componentType": 5122, "type": "VEC3", "normalized": true});
    file.primitive()["attributes"]["NORMAL"] = file.push("accessors", normals).into();
    let (places, values) = (file.view(&[2]), file.view(cast_slice(&[7i16, 8, 9])));
    file.json["accessors"][1]["sparse"] =
        json!({"count": 1, "indices": {"bufferView": places, "componentType": BYTE}, "values": {"bufferView": values}});
    let model = file.load();
    assert_eq!(first(&model).positions[1..3], [[1.0, 2.0, -3.0], [7.0, 8.0, 9.0]]);
    assert_eq!(first(&model).normals, [[0.0, 0.0, 1.0]; 4]);
}

#[test]
fn colours_are_multiplied_and_then_encoded() {
    let material = json!({"pbrMetallicRoughness": {"baseColorFactor": [0.5, 1, 0.002, 0.5]}, "alphaMode": "MASK"});
    let mut file = File::new().with("materials", json!([material]));
    file.primitive()["material"] = 0.into();
    file.attribute("COLOR_0", &[[0.5f32, 0.5, 1.0]; 4], FLOAT, "VEC3");
    let model = file.load();
    assert_eq!((model.materials[0].color, model.materials[0].alpha), ([188, 255, 7, 128], Alpha::Mask(0.5)));
    assert_eq!(first(&model).colors[0], [137, 188, 7, 128]);
}

#[test]
fn a_texture_has_its_sampler_uv_set_and_transform() {
    let transform = json!({"texCoord": 1, "scale": [2, 1], "rotation": std::f32::consts::FRAC_PI_2, "offset": [5, 0]});
    let base = json!({"index": 0, "extensions": {"KHR_texture_transform": transform}});
    let mut file = File::new()
        .with("materials", json!([{"pbrMetallicRoughness": {"baseColorTexture": base}, "normalTexture": {"index": 1}}]))
        .with("textures", json!([{"source": 1, "sampler": 0}, {"source": 0}]))
        .with("samplers", json!([{"wrapS": 33648, "magFilter": 9728, "minFilter": 9985}]));
    file.json["images"] = json!([{"uri": "never read.png"}, {"bufferView": file.view(&png(1, &[[1, 2, 3, 4]]))}]);
    file.primitive()["material"] = 0.into();
    let untextured = file.load();
    assert_eq!(untextured.materials[first(&untextured).material].texture, None);

    file.attribute("TEXCOORD_0", &[[9f32; 2]; 4], FLOAT, "VEC2");
    file.attribute("TEXCOORD_1", &[[1f32, 0.0]; 4], FLOAT, "VEC2");
    let model = file.load();
    assert!(Vec2::from(first(&model).uvs[0]).abs_diff_eq(Vec2::new(5.0, -2.0), 1e-6));
    let sampler = model.textures[0].sampler;
    assert_eq!((sampler.wrap_u, sampler.wrap_v), (Wrap::Mirror, Wrap::Repeat));
    assert_eq!((sampler.mag, sampler.min, sampler.mip), (Filter::Nearest, Filter::Linear, Some(Filter::Nearest)));
    assert_eq!((&model.images[0].pixels[..], model.images.len(), model.warnings.len()), (&[1, 2, 3, 4][..], 1, 0));
}

#[test]
fn nodes_and_cameras_of_the_default_scene_come_depth_first() {
    let nodes =
        json!([{"camera": 0}, {"mesh": 0, "children": [3]}, {"children": [1, 0]}, {"camera": 1, "name": "eye"}]);
    let cameras = json!([
        {"type": "orthographic", "orthographic": {"xmag": 1, "ymag": 2, "znear": 0, "zfar": 9}},
        {"type": "perspective", "perspective": {"yfov": 1, "znear": 0.5}},
    ]);
    let file = File::new().with("nodes", nodes).with("cameras", cameras);
    let model = file.with("scenes", json!([{}, {"nodes": [2]}])).with("scene", 1.into()).load();
    assert_eq!(model.nodes.iter().map(|node| node.parent).collect::<Vec<_>>(), [None, Some(0), Some(1), Some(0)]);
    let camera = &model.cameras[0];
    assert_eq!(
        (&camera.name[..], camera.node, camera.lens),
        ("eye", 2, Lens::Perspective { yfov: 1.0, near: 0.5, far: None })
    );
    assert_eq!(model.cameras[1].lens, Lens::Orthographic { ymag: 2.0, near: 0.0, far: 9.0 });
}

#[test]
fn instances_become_nodes() {
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}});
    let model = File::new().with("nodes", json!([{"mesh": 0, "scale": [1, 3, 1], "extensions": instancing}])).load();
    assert_eq!((corners(&model).len(), bounds(&model)[1]), (24, Vec3::new(4.0, 6.0, 0.0)));
}

#[test]
fn primitives_that_share_an_array_keep_only_their_own_vertices() {
    let mut file = File::new();
    let indices = file.accessor(&[3u8, 1, 2], BYTE, "SCALAR");
    file.json["meshes"][0]["primitives"] = vec![json!({"attributes": {"POSITION": 0}, "indices": indices}); 2].into();
    let model = file.load();
    assert_eq!((&first(&model).positions[..], &first(&model).indices[..]), (&SQUARE[1..], &[2, 0, 1][..]));
}

#[test]
fn a_far_scene_comes_to_the_origin_with_its_camera() {
    let nodes =
        json!([{"translation": [6e8, 0, 0], "children": [1, 2]}, {"mesh": 0}, {"camera": 0, "translation": [1, 0, 5]}]);
    let camera = json!({"type": "perspective", "perspective": {"yfov": 1, "znear": 1}});
    let model = File::new().with("nodes", nodes).with("cameras", json!([camera])).load();
    assert_eq!(bounds(&model), [Vec3::new(-1.0, -0.5, 0.0), Vec3::new(1.0, 0.5, 0.0)]);
    assert_eq!(model.nodes[model.cameras[0].node].transform.matrix().translation.to_array(), [0.0, -0.5, 5.0]);
}

#[test]
fn draco_is_decoded() {
    // `SQUARE`, as Google's encoder compresses it.
    let uri = "data:application/octet-stream;base64,RFJBQ08CAgEBAAAABAIAAgAAAR//AREB/wAAAQAJAwAAAgABAQAPAwEQARArASADAPCQCAD+\
               fwBACAD+fwAAAAAAAP8/AAAAAAAAAAAAAAAAAAAAAABADg==";
    let mut file = File::new().with("extensionsRequired", json!(["KHR_draco_mesh_compression"]));
    file.push("buffers", json!({"byteLength": 88, "uri": uri}));
    file.json["bufferViews"] = json!([{"buffer": 1, "byteLength": 88}]);
    file.json["accessors"][0]["bufferView"] = Value::Null;
    file.primitive()["mode"] = 4.into();
    file.primitive()["extensions"] =
        json!({"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": {"POSITION": 0}}});
    assert!(areas(&file.load()).iter().sum::<Vec3>().abs_diff_eq(Vec3::Z * 2.0, 1e-3));
    file.json["bufferViews"][0]["byteLength"] = 30.into();
    file.assert_refused("Draco data is damaged");
}

pub fn with_meshopt() -> File {
    let mut file = File::new().with("extensionsRequired", json!(["EXT_meshopt_compression"]));
    file.primitive()["mode"] = 4.into();
    file.primitive()["indices"] = file.accessor(&[0u16; 6], SHORT, "SCALAR").into();
    let (mut vertices, mut indices) = ([0; 1024], [0; 256]);
    // With an exponent of zero, the filter turns integers into the same floats.
    let length =
        vertexcodec::encode_vertex_buffer(&mut vertices, cast_slice(&SQUARE.map(|at| at.map(|x| x as u32))), 4, 12);
    let vertices =
        (&vertices[..length], json!({"mode": "ATTRIBUTES", "filter": "EXPONENTIAL", "count": 4, "byteStride": 12}));
    let length = indexcodec::encode_index_buffer(&mut indices, &[0, 1, 2, 0, 2, 3]);
    let indices = (&indices[..length], json!({"mode": "TRIANGLES", "count": 6, "byteStride": 2}));
    let fallback = file.push("buffers", json!({"byteLength": 60}));
    for (view, (bytes, mut packing)) in [vertices, indices].into_iter().enumerate() {
        let stored = file.view(bytes);
        packing.as_object_mut().unwrap().extend(file.json["bufferViews"][stored].as_object().unwrap().clone());
        file.json["bufferViews"][view]["buffer"] = fallback.into();
        file.json["bufferViews"][view]["extensions"] = json!({"EXT_meshopt_compression": packing});
    }
    file
}

#[test]
fn meshopt_is_decoded() {
    let model = with_meshopt().load();
    assert_eq!((&first(&model).positions[..], areas(&model)), (&SQUARE[..], vec![Vec3::Z; 2]));
}

/// A skin whose skeleton is outside the scene, a morph target, and an animation of both.
pub fn animated() -> File {
    let mut file = File::new().with("nodes", json!([{"mesh": 0, "skin": 0}, {"children": [2]}, {}]));
    file.json["skins"] = json!([{"joints": [2, 1]}]);
    file.json["meshes"][0]["weights"] = json!([0.25]);
    file.primitive()["targets"] = json!([{"POSITION": 0}]);
    file.attribute("JOINTS_0", &[[0u8, 1, 99, 99]; 4], BYTE, "VEC4");
    file.attribute("WEIGHTS_0", &[[1f32, 3.0, 0.0, 0.0]; 4], FLOAT, "VEC4");
    let times = file.accessor(&[0f32, 1.0], FLOAT, "SCALAR");
    let turns = file.accessor(&[[0i8, 0, 0, 127]; 6], 5120, "VEC4");
    file.json["accessors"][turns]["normalized"] = true.into();
    let samplers =
        json!([{"input": times, "output": turns, "interpolation": "CUBICSPLINE"}, {"input": times, "output": times}]);
    let channels = json!([
        {"sampler": 0, "target": {"node": 2, "path": "rotation"}},
        {"sampler": 1, "target": {"path": "pointer"}},
        {"sampler": 1, "target": {"node": 0, "path": "weights"}},
    ]);
    file.with("animations", json!([{"name": "wave", "samplers": samplers, "channels": channels}]))
}

#[test]
fn skins_morphs_and_animations_are_read() {
    let model = animated().load();
    assert_eq!((first(&model).joints[0], first(&model).weights[0]), ([1, 0, 0, 0], [0.75, 0.25, 0.0, 0.0]));
    assert_eq!((&model.skins[0].joints[..], model.nodes[2].parent), (&[2, 1][..], Some(1)));
    assert_eq!((&model.nodes[0].weights[..], &first(&model).targets[0].positions[..]), (&[0.25][..], &SQUARE[..]));
    let [turn, morph] = &model.animations[0].channels[..] else { panic!("{model:?}") };
    assert_eq!((turn.node, turn.interpolation, turn.values.len(), turn.values[3]), (2, Interpolation::Cubic, 24, 1.0));
    assert_eq!((morph.property, &morph.values[..]), (Property::Weights, &[0.0, 1.0][..]));
}

#[test]
fn faults_are_named() {
    let changed = |pointer: &str, value: Value| {
        let mut file = animated();
        *file.json.pointer_mut(pointer).unwrap() = value;
        file
    };
    changed("/nodes/2", json!({"children": [1]})).assert_refused("cycle");
    changed("/nodes/0", json!({"mesh": 0, "children": [0]})).assert_refused("cycle through node 0");
    changed("/nodes/0/mesh", 7.into()).assert_refused("mesh 7 is out of range");
    changed("/nodes/0/mesh", "x".into()).assert_refused("nodes[0].mesh");
    changed("/accessors/0/count", 5.into()).assert_refused("accessor 0: its 5 elements run past the end");
    changed("/accessors/0/count", 4_000_000_000u32.into()).assert_refused("more than the limit");
    changed("/skins/0/joints", json!([2])).assert_refused("joint 1 is out of range");
    changed("/asset/version", "1.0".into()).assert_refused("glTF 1.0");
    File::new().with("extensionsRequired", json!(["ACME_magic"])).assert_refused("requires the extension ACME_magic");
    assert_refused("a.gltf", r#"{"nodes": [{"scale": [NaN, 1, 1]}]}"#, "line 1 column 23, at \"NaN");
    assert_refused("a.glb", &File::new().glb()[..99], "cut short");

    let mut file = File::new();
    file.attribute("POSITION", &[[f32::NAN; 3]; 4], FLOAT, "VEC3");
    file.assert_refused("NaN");
    file.primitive()["indices"] = file.accessor(&[0u8, 1, 4], BYTE, "SCALAR").into();
    file.assert_refused("vertex index 4 is out of range");
}
