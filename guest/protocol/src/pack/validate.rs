//! Checks that the records of a pack agree with each other.
//!
//! Bulk data is not read. The renderer is safe whatever a mesh or texture holds, and the scene looks up each
//! vertex's joints with a check.

use super::{Animation, Camera, Curve, Error, Extent, Material, NONE, Node, Pack, Primitive, Span, Track};

/// The name of a record's first bad field.
type Verdict = Result<(), &'static str>;

pub(super) fn records(pack: &Pack) -> Result<(), Error> {
    let tables = pack.tables();
    each("header", &[pack.extent()], |_, it| extent(it))?;
    each("node", tables.nodes, |index, it| node(pack, index, it))?;
    each("primitive", tables.primitives, |_, it| primitive(pack, it))?;
    each("material", tables.materials, |_, it| material(pack, it))?;
    each("texture", tables.textures, |_, &it| require(pack.texture(it).is_ok(), "layout"))?;
    each("camera", tables.cameras, |_, it| camera(pack, it))?;
    each("joint", tables.joints, |_, it| {
        require((it.node as usize) < tables.nodes.len(), "node")?;
        require(finite(&it.inverse_bind), "matrix")
    })?;
    each("morph target", tables.targets, |_, it| {
        require([it.positions, it.normals].iter().all(|&span| inside(pack, span) && span.len % 3 == 0), "offset list")
    })?;
    each("track", tables.tracks, |_, it| track(pack, it))?;
    // Animations take their tracks in turn, so each track is looked at once.
    let mut next_track = 0;
    each("animation", tables.animations, |_, it| animation(pack, it, &mut next_track))
}

fn each<T>(table: &'static str, records: &[T], mut check: impl FnMut(usize, &T) -> Verdict) -> Result<(), Error> {
    let check = |(index, record)| check(index, record).map_err(|field| Error::Damaged { table, index, field });
    records.iter().enumerate().try_for_each(check)
}

fn require(holds: bool, field: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(field) }
}

fn inside(pack: &Pack, span: Span) -> bool {
    span.get(pack.words()).is_some()
}

fn finite(values: &[f32]) -> bool {
    values.iter().all(|value| value.is_finite())
}

fn extent(extent: &Extent) -> Verdict {
    require(finite(&extent.min) && finite(&extent.max) && (0..3).all(|i| extent.min[i] <= extent.max[i]), "box")
}

fn node(pack: &Pack, index: usize, node: &Node) -> Verdict {
    let tables = pack.tables();
    // Each step up leaves a node that no later one may name, so all the walks together take one step a node.
    let mut open = (index as u32).wrapping_sub(1);
    while open != node.parent && open != NONE {
        open = tables.nodes[open as usize].parent;
    }
    require(open == node.parent, "parent")?;
    require(finite(&node.transform), "transform")?;
    require(node.primitives.get(tables.primitives).is_some(), "primitive list")?;
    require(node.joints.get(tables.joints).is_some(), "skin")?;
    require(inside(pack, node.weights), "weight list")
}

fn primitive(pack: &Pack, primitive: &Primitive) -> Verdict {
    let tables = pack.tables();
    let mesh = pack.mesh(primitive.mesh).or(Err("mesh"))?;
    require(mesh.is_deformable() || primitive.positions.len == 0, "mesh")?;
    let material = tables.materials.get(primitive.material as usize).ok_or("material")?;
    require(!(mesh.is_reordered() && material.has(Material::BLEND)), "mesh")?;
    let vertices = u64::from(primitive.positions.len / 3);
    let fits = |span: Span, words| inside(pack, span) && (span.len == 0 || u64::from(span.len) == vertices * words);
    require(fits(primitive.positions, 3), "position list")?;
    require(fits(primitive.normals, 3), "normal list")?;
    require(fits(primitive.joints, 2), "joint list")?;
    require(fits(primitive.weights, 4) && primitive.weights.len / 2 == primitive.joints.len, "weight list")?;
    require(primitive.targets.get(tables.targets).is_some(), "morph target list")
}

fn material(pack: &Pack, material: &Material) -> Verdict {
    require(material.texture == NONE || (material.texture as usize) < pack.tables().textures.len(), "texture")?;
    require(material.flags < (Material::MASK | Material::BLEND), "flag")?;
    require(material.cutoff.is_finite(), "cutoff")
}

fn camera(pack: &Pack, camera: &Camera) -> Verdict {
    require((camera.node as usize) < pack.tables().nodes.len(), "node")?;
    require(inside(pack, camera.name) && inside(pack, camera.node_name), "name")?;
    require(camera.orthographic <= 1 && finite(&[camera.height, camera.near, camera.far]), "lens")
}

fn track(pack: &Pack, track: &Track) -> Verdict {
    let node = pack.tables().nodes.get(track.node as usize).ok_or("node")?;
    let fits = |curve: &Curve, width: u32| {
        let keys = curve.times.len.checked_mul(if curve.interpolation == Curve::CUBIC { 3 } else { 1 });
        let floats = keys.and_then(|keys| keys.checked_mul(width));
        curve.interpolation <= Curve::CUBIC
            && inside(pack, curve.times)
            && inside(pack, curve.values)
            && floats == Some(curve.values.len)
    };
    let moves = track.translation.has_keys();
    require(fits(&track.translation, 3), "translation")?;
    require(fits(&track.rotation, 4) && track.rotation.has_keys() == moves, "rotation")?;
    require(fits(&track.scale, 3) && track.scale.has_keys() == moves, "scale")?;
    require(fits(&track.weights, node.weights.len), "weight curve")
}

fn animation(pack: &Pack, animation: &Animation, next_track: &mut u32) -> Verdict {
    require(inside(pack, animation.name), "name")?;
    require(animation.duration.is_finite() && animation.duration >= 0.0, "duration")?;
    extent(&animation.extent)?;
    let tracks = animation.tracks.get(pack.tables().tracks).ok_or("track list")?;
    require(animation.tracks.start == *next_track && tracks.is_sorted_by(|a, b| a.node < b.node), "track list")?;
    *next_track += animation.tracks.len;
    Ok(())
}
