//! The checks that every format shares, made once on the finished model.

use crate::error::{Result, ensure};
use crate::{Material, Model, Primitive, Topology, limits};

/// Refuses what cannot be drawn, and mends with a warning what only affects the shading.
pub fn check(model: &mut Model) -> Result<()> {
    let count = |primitive: &Primitive| (primitive.indices.len() / primitive.topology.corners()) as u64;
    let counts: Vec<u64> = model.meshes.iter().map(|mesh| mesh.primitives.iter().map(count).sum()).collect();
    let placed: u64 = model.nodes.iter().filter_map(|node| node.mesh).map(|mesh| counts[mesh]).sum();
    ensure!(placed > 0, "it holds nothing to draw");
    limits::TRIANGLES.check(counts.iter().sum::<u64>())?;
    limits::PLACED_TRIANGLES.check(placed)?;
    let finite = model.nodes.iter().all(|node| node.transform.matrix().is_finite() && all_finite(&node.weights));
    ensure!(finite, "a node's transform or weight is not a finite number (NaN or infinity)");

    for primitive in model.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        ensure!(all_finite(primitive.positions.as_flattened()), "{NOT_FINITE}");
        if !all_finite(primitive.normals.as_flattened()) {
            model.warnings.push("some normals are NaN or infinite; using those of the faces".into());
            drop_normals(primitive);
        } else if primitive.normals.iter().all(|&normal| normal == [0.0; 3]) {
            drop_normals(primitive);
        }
        if !all_finite(primitive.uvs.as_flattened()) {
            model.warnings.push("some texture coordinates are NaN or infinite; using 0 for them".into());
            primitive.uvs.as_flattened_mut().iter_mut().filter(|uv| !uv.is_finite()).for_each(|uv| *uv = 0.0);
        }
        fit_material(primitive, &mut model.materials);
    }
    Ok(())
}

/// The cause given for a bad position.
pub const NOT_FINITE: &str = "a vertex position is not a finite number (NaN or infinity)";

/// Whether none is NaN or infinite.
pub fn all_finite(numbers: &[f32]) -> bool {
    // Without an early exit the loop is vectorised.
    numbers.iter().fold(true, |finite, number| finite & number.is_finite())
}

/// Refuses an index that is not below `count`.
pub fn check_indices(indices: &[u32], count: usize) -> Result<()> {
    let highest = indices.iter().copied().max().filter(|&highest| highest as usize >= count);
    highest.map_or(Ok(()), |index| Err(format!("vertex index {index} is out of range: there are {count} vertices")))
}

fn drop_normals(primitive: &mut Primitive) {
    primitive.normals = Vec::new();
    primitive.targets.iter_mut().for_each(|target| target.normals = Vec::new());
}

/// Takes out of the primitive's material whatever its vertices cannot feed.
fn fit_material(primitive: &mut Primitive, materials: &mut Vec<Material>) {
    let mut fitted = materials[primitive.material];
    fitted.texture = fitted.texture.filter(|_| !primitive.uvs.is_empty());
    fitted.unlit |= primitive.topology != Topology::Triangles && primitive.normals.is_empty();
    if fitted.texture.is_none() {
        primitive.uvs = Vec::new();
    }
    if fitted != materials[primitive.material] {
        primitive.material = materials.len();
        materials.push(fitted);
    }
}
