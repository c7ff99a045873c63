//! The scene's hierarchy and cameras.

use std::collections::HashMap;

use glam::{Affine3A, Mat4, Quat, Vec3};
use gltf::json::{self, Index};

use super::accessor::Accessor;
use super::{File, extension, get, index};
use crate::error::{Result, ensure};
use crate::{Camera, Lens, Model, Node, Transform, limits};

/// Which parts of the file the model holds.
pub struct Used {
    /// The file's mesh behind each of the model's.
    pub meshes: Vec<Index<json::Mesh>>,
    /// The file's skin behind each of the model's.
    pub skins: Vec<Index<json::Skin>>,
    /// The model's nodes for each of the file's. glTF forbids more than one, but exporters do share nodes.
    pub nodes: Vec<Vec<usize>>,
}

/// Fills in the model's nodes and cameras.
pub fn read(file: &File<'_>, model: &mut Model) -> Result<Used> {
    let root = file.root;
    limits::NODES.check(root.nodes.len())?;
    let mut parents = vec![None; root.nodes.len()];
    for (parent, node) in root.nodes.iter().enumerate() {
        for &child in node.children.iter().flatten() {
            get(&root.nodes, child, "node")?;
            parents[child.value()] = Some(parent);
        }
    }
    let used = Used { meshes: Vec::new(), skins: Vec::new(), nodes: vec![Vec::new(); root.nodes.len()] };
    let mut walk = Walk { file, model, used, meshes: HashMap::new(), skins: HashMap::new() };
    if root.scenes.is_empty() {
        // A library with no scene: show every tree, or failing that every mesh.
        for top in (0..parents.len()).filter(|&node| parents[node].is_none()) {
            walk.descend(Index::new(top as u32), true)?;
        }
        ensure!(root.nodes.is_empty() || !walk.model.nodes.is_empty(), "its nodes form a cycle");
        for mesh in (0..root.meshes.len() as u32).filter(|_| root.nodes.is_empty()) {
            walk.add(&json::Node { mesh: Some(Index::new(mesh)), ..json::Node::default() }, None, true)?;
        }
    } else {
        for &top in &get(&root.scenes, root.scene.unwrap_or(Index::new(0)), "scene")?.nodes {
            walk.descend(top, true)?;
        }
    }
    // A skeleton outside the scene still poses its skin.
    for skin in walk.used.skins.clone() {
        for &joint in &get(&root.skins, skin, "skin")?.joints {
            get(&root.nodes, joint, "joint node")?;
            if walk.used.nodes[joint.value()].is_empty() {
                let line = std::iter::successors(Some(joint.value()), |&node| parents[node]);
                walk.descend(Index::new(line.take(parents.len()).last().unwrap_or_default() as u32), false)?;
            }
        }
    }
    Ok(walk.used)
}

struct Walk<'a> {
    file: &'a File<'a>,
    model: &'a mut Model,
    used: Used,
    meshes: HashMap<usize, usize>,
    skins: HashMap<usize, usize>,
}

impl Walk<'_> {
    /// Adds a tree depth first, with a list for a stack so that no depth overflows the real one.
    fn descend(&mut self, top: Index<json::Node>, shown: bool) -> Result<()> {
        let nodes = &self.file.root.nodes;
        let mut pending = vec![(top, None, shown, 0)];
        while let Some((id, parent, shown, depth)) = pending.pop() {
            let source = get(nodes, id, "node")?;
            ensure!(depth < nodes.len(), "its nodes form a cycle through node {id}");
            limits::NODES.check(self.model.nodes.len() + pending.len() + 1)?;
            let visibility = extension(others(source), &["KHR_node_visibility"]);
            let shown = shown && visibility.is_none_or(|visibility| visibility["visible"] != false);
            let node = self.model.nodes.len();
            self.used.nodes[id.value()].push(node);
            self.add(source, parent, shown).map_err(|cause| format!("node {id}: {cause}"))?;
            pending.extend(source.children.iter().flatten().rev().map(|&child| (child, Some(node), shown, depth + 1)));
        }
        Ok(())
    }

    fn add(&mut self, source: &json::Node, parent: Option<usize>, shown: bool) -> Result<()> {
        let (root, this) = (self.file.root, self.model.nodes.len());
        let mut node = Node { parent, transform: transform(source), ..Node::default() };
        if let Some(id) = source.camera.filter(|_| shown) {
            let camera = get(&root.cameras, id, "camera")?;
            let node_name = source.name.clone().unwrap_or_default();
            let name = camera.name.clone().unwrap_or_else(|| node_name.clone());
            match lens(camera) {
                Some(lens) => self.model.cameras.push(Camera { name, node_name, node: this, lens }),
                None => self.model.warnings.push(format!("camera {id} has no usable projection and is left out")),
            }
        }
        let Some(id) = source.mesh.filter(|_| shown) else {
            self.model.nodes.push(node);
            return Ok(());
        };
        let mesh = get(&root.meshes, id, "mesh")?;
        node.mesh = Some(renumber(id, &mut self.meshes, &mut self.used.meshes));
        node.skin = source.skin.map(|skin| renumber(skin, &mut self.skins, &mut self.used.skins));
        node.weights = source.weights.as_ref().or(mesh.weights.as_ref()).cloned().unwrap_or_default();
        node.weights.resize(super::primitives::target_count(mesh), 0.0);
        match extension(others(source), &["EXT_mesh_gpu_instancing"]) {
            Some(instancing) => {
                let transforms = self.instances(&instancing["attributes"])?;
                self.model.nodes.push(Node { parent, transform: node.transform, ..Node::default() });
                let instance = |transform| Node { parent: Some(this), transform, ..node.clone() };
                self.model.nodes.extend(transforms.into_iter().map(instance));
            }
            None => self.model.nodes.push(node),
        }
        Ok(())
    }

    fn instances(&self, attributes: &serde_json::Value) -> Result<Vec<Transform>> {
        let open = |name| index(&attributes[name]).map(|id| Accessor::open(self.file, id)).transpose();
        let parts = [open("TRANSLATION")?, open("ROTATION")?, open("SCALE")?];
        let count = parts.iter().flatten().map(|part| part.count).max().unwrap_or(1);
        limits::NODES.check(self.model.nodes.len() + count)?;
        let [translations, rotations, scales] =
            parts.map(|part| part.map_or(Vec::new(), |part| part.floats::<4>(None)));
        let three = |part: &[[f32; 4]], at: usize| part.get(at).map(|&[x, y, z, _]| [x, y, z]);
        Ok((0..count)
            .map(|at| parts_of(three(&translations, at), rotations.get(at).copied(), three(&scales, at)))
            .collect())
    }
}

fn others(node: &json::Node) -> Option<&serde_json::Map<String, serde_json::Value>> {
    node.extensions.as_ref().map(|extensions| &extensions.others)
}

/// The place of `id` among those that are used, in order of first use.
fn renumber<T>(id: Index<T>, places: &mut HashMap<usize, usize>, used: &mut Vec<Index<T>>) -> usize {
    *places.entry(id.value()).or_insert_with(|| {
        used.push(id);
        used.len() - 1
    })
}

fn transform(node: &json::Node) -> Transform {
    match node.matrix {
        Some(matrix) => Transform::Matrix(Affine3A::from_mat4(Mat4::from_cols_array(&matrix))),
        None => parts_of(node.translation, node.rotation.map(|rotation| rotation.0), node.scale),
    }
}

fn parts_of(translation: Option<[f32; 3]>, rotation: Option<[f32; 4]>, scale: Option<[f32; 3]>) -> Transform {
    let rotation = rotation.filter(|&rotation| rotation != [0.0; 4]);
    Transform::Parts {
        translation: translation.map_or(Vec3::ZERO, Vec3::from),
        rotation: rotation.map_or(Quat::IDENTITY, |rotation| Quat::from_array(rotation).normalize()),
        scale: scale.map_or(Vec3::ONE, Vec3::from),
    }
}

fn lens(camera: &json::Camera) -> Option<Lens> {
    if let Some(&json::camera::Orthographic { ymag, znear: near, zfar: far, .. }) = camera.orthographic.as_ref() {
        let usable = ymag != 0.0 && near < far && (ymag + far - near).is_finite();
        return usable.then_some(Lens::Orthographic { ymag: ymag.abs(), near, far });
    }
    let &json::camera::Perspective { yfov, znear: near, zfar, .. } = camera.perspective.as_ref()?;
    let far = zfar.filter(|far| far.is_finite() && *far > near);
    let usable = yfov > 0.0 && yfov < std::f32::consts::PI && near > 0.0 && near.is_finite();
    usable.then_some(Lens::Perspective { yfov, near, far })
}
