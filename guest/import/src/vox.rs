//! MagicaVoxel files, read by `dot_vox`.

use dot_vox::{Dict, DotVoxData, Frame, SceneNode};
use glam::{Affine3A, Mat3, Vec3};

use crate::error::{Result, ensure};
use crate::placement::Z_UP;
use crate::{Alpha, Material, Mesh, Model, Node, Primitive, Transform, color, limits};

const SOLID: usize = 0;
const GLASS: usize = 1;

/// Reads the first frame of a VOX file, without hidden objects and layers.
pub fn read(bytes: &[u8]) -> Result<Model> {
    let file = dot_vox::load_bytes(bytes).map_err(|_| "the VOX file is damaged or cut short")?;
    let palette = palette(&file);
    let materials = vec![Material::default(), Material { alpha: Alpha::Blend, ..Material::default() }];
    let mut model = Model { materials, ..Model::default() };
    let mut meshes = vec![None; file.models.len()];
    let mut faces = 0;
    for (id, world) in placements(&file)? {
        let voxels = file.models.get(id).ok_or_else(|| format!("a shape refers to model {id}, which is missing"))?;
        if meshes[id].is_none() {
            meshes[id] = Some(model.meshes.len());
            model.meshes.push(mesh(voxels, &palette, &mut faces)?);
        }
        model.nodes.push(Node { mesh: meshes[id], transform: Transform::Matrix(world), ..Node::default() });
    }
    Ok(model)
}

/// Which model stands where.
fn placements(file: &DotVoxData) -> Result<Vec<(usize, Affine3A)>> {
    if file.scenes.is_empty() {
        // Before the scene graph, several models were the frames of an animation.
        return Ok(vec![(0, Z_UP)]);
    }
    let hidden = |attributes: &Dict| attributes.get("_hidden").is_some_and(|value| value == "1");
    let (mut placed, mut pending, mut visited) = (Vec::new(), vec![(0, Z_UP, 0)], 0);
    while let Some((id, world, depth)) = pending.pop() {
        ensure!(depth <= file.scenes.len(), "its nodes form a cycle through node {id}");
        visited += 1;
        limits::NODES.check(visited + pending.len())?;
        match file.scenes.get(id as usize).ok_or_else(|| format!("node {id} is missing"))? {
            SceneNode::Transform { attributes, frames, child, layer_id } => {
                if !hidden(attributes) && !file.layers.get(*layer_id as usize).is_some_and(|layer| layer.hidden()) {
                    pending.push((*child, world * frames.first().map_or(Ok(Affine3A::IDENTITY), local)?, depth + 1));
                }
            }
            SceneNode::Group { children, .. } => pending.extend(children.iter().rev().map(|&c| (c, world, depth + 1))),
            SceneNode::Shape { models, .. } => placed.extend(models.first().map(|m| (m.model_id as usize, world))),
        }
    }
    Ok(placed)
}

fn local(frame: &Frame) -> Result<Affine3A> {
    // The library asserts this.
    let code = frame.attributes.get("_r").map_or(Some(4), |code| code.parse::<u8>().ok());
    let axes = code.map(|code| (code & 3, code >> 2 & 3));
    ensure!(axes.is_some_and(|(x, y)| x != y && x != 3 && y != 3), "a node's rotation is not valid");
    let turn = frame.orientation().map_or(Mat3::IDENTITY, |turn| Mat3::from_cols_array_2d(&turn.to_cols_array_2d()));
    let shift = frame.position().map_or(Vec3::ZERO, |at| Vec3::new(at.x as f32, at.y as f32, at.z as f32));
    Ok(Affine3A::from_mat3_translation(turn, shift))
}

/// The colour of each voxel value. Only glass has an alpha below 255.
fn palette(file: &DotVoxData) -> [[u8; 4]; 256] {
    let mut palette = [color::PLAIN; 256];
    palette.iter_mut().zip(&file.palette).for_each(|(entry, color)| *entry = [color.r, color.g, color.b, 255]);
    for material in file.materials.iter().filter(|material| material.material_type() == Some("_glass")) {
        let clear = material.transparency().or(material.opacity()).or(material.weight()).unwrap_or(0.0);
        if let Some(entry) = palette.get_mut((material.id as usize).wrapping_sub(1)) {
            // With no reflections to show it, perfectly clear glass would vanish.
            entry[3] = color::byte((1.0 - f64::from(clear)).max(0.25));
        }
    }
    palette
}

/// A quad for each face that can be seen. Merged faces would meet in T-junctions, which leave cracks.
fn mesh(model: &dot_vox::Model, palette: &[[u8; 4]; 256], total_faces: &mut usize) -> Result<Mesh> {
    let place = |voxel: &dot_vox::Voxel| [voxel.x, voxel.y, voxel.z].map(usize::from);
    let last = model.voxels.iter().map(place).fold([0; 3], |a, b| [0, 1, 2].map(|axis| a[axis].max(b[axis])));
    // One empty cell all round spares the edge tests.
    let steps = [1, last[0] + 3, (last[0] + 3) * (last[1] + 3)];
    let cell = |at: [usize; 3]| (0..3).map(|axis| (at[axis] + 1) * steps[axis]).sum::<usize>();
    let kind = |voxel: &dot_vox::Voxel| if palette[usize::from(voxel.i)][3] == 255 { SOLID } else { GLASS };
    let density = |voxel| 2 - kind(voxel) as u8;
    let mut densities = vec![0; steps[2] * (last[2] + 3)];
    model.voxels.iter().for_each(|voxel| densities[cell(place(voxel))] = density(voxel));
    let faces = || {
        let sides = model.voxels.iter().flat_map(|voxel| (0..6).map(move |side| (voxel, side / 2, side % 2 == 1)));
        sides.filter(|&(voxel, axis, is_far)| {
            let here = cell(place(voxel));
            densities[if is_far { here + steps[axis] } else { here - steps[axis] }] < density(voxel)
        })
    };
    *total_faces += faces().count();
    limits::TRIANGLES.check(2 * *total_faces)?;

    let pivot = Vec3::from([model.size.x, model.size.y, model.size.z].map(|side| (side / 2) as f32));
    let mut primitives = [SOLID, GLASS].map(|material| Primitive { material, ..Primitive::default() });
    for (voxel, axis, is_far) in faces() {
        let [out, across, up] = [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3]);
        let near = Vec3::from(place(voxel).map(|at| at as f32)) - pivot;
        let (corner, normal, u, v) = if is_far { (near + out, out, across, up) } else { (near, -out, up, across) };
        let primitive = &mut primitives[kind(voxel)];
        let first = primitive.positions.len() as u32;
        primitive.positions.extend([corner, corner + u, corner + u + v, corner + v].map(|at| at.to_array()));
        primitive.normals.extend([normal.to_array(); 4]);
        primitive.colors.extend([palette[usize::from(voxel.i)]; 4]);
        primitive.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
    }
    Ok(Mesh { primitives: primitives.into_iter().filter(|primitive| !primitive.indices.is_empty()).collect() })
}
