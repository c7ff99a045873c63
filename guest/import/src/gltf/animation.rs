//! Skins and animations.

use glam::{Affine3A, Mat4};
use gltf::json::validation::Checked;
use gltf::json::{self, animation};

use super::accessor::Accessor;
use super::nodes::Used;
use super::{File, get, valid};
use crate::error::{Result, ensure};
use crate::sanity::all_finite;
use crate::{Animation, Channel, Interpolation, Model, Property, Skin, Transform, limits};

/// Fills in the skins that nodes use, and checks each mesh's joints against them.
pub fn read_skins(file: &File<'_>, used: &Used, model: &mut Model) -> Result<()> {
    for &id in &used.skins {
        let source = get(&file.root.skins, id, "skin")?;
        let joints = source.joints.iter().map(|joint| used.nodes[joint.value()].first().copied());
        let joints: Vec<_> = joints.collect::<Option<_>>().ok_or("its nodes form a cycle through a joint")?;
        ensure!(!joints.is_empty(), "skin {id} has no joints");
        let mut inverse_binds = vec![Affine3A::IDENTITY; joints.len()];
        if let Some(matrices) = source.inverse_bind_matrices {
            let matrices = Accessor::open(file, matrices)?;
            ensure!(matrices.count >= joints.len() && matrices.width == 16, "skin {id} lacks inverse bind matrices");
            let matrices = matrices.floats(Some(&(0..joints.len() as u32).collect::<Vec<_>>()));
            ensure!(all_finite(matrices.as_flattened()), "skin {id}: a matrix is not finite (NaN or infinity)");
            inverse_binds = matrices.iter().map(|matrix| Affine3A::from_mat4(Mat4::from_cols_array(matrix))).collect();
        }
        model.skins.push(Skin { joints, inverse_binds });
    }
    let highest = |mesh: &crate::Mesh| mesh.primitives.iter().flat_map(|p| p.joints.as_flattened()).copied().max();
    let highest: Vec<_> = model.meshes.iter().map(highest).collect();
    for node in &mut model.nodes {
        match (node.skin, node.mesh.and_then(|mesh| highest[mesh])) {
            (Some(skin), Some(joint)) => {
                let count = model.skins[skin].joints.len();
                ensure!(usize::from(joint) < count, "joint {joint} is out of range: its skin has {count}");
            }
            _ => node.skin = None,
        }
    }
    Ok(())
}

/// Fills in the animations, keeping the channels that move a node of the model.
pub fn read_animations(file: &File<'_>, used: &Used, model: &mut Model) -> Result<()> {
    let mut total_values = 0;
    for (number, source) in file.root.animations.iter().enumerate() {
        let mut channels = Vec::new();
        for channel in &source.channels {
            get(&file.root.nodes, channel.target.node, "animated node")?;
            for &node in &used.nodes[channel.target.node.value()] {
                let channel = read_channel(file, source, channel, node, model, &mut total_values);
                channels.extend(channel.map_err(|cause| format!("animation {number}: {cause}"))?);
            }
        }
        for channel in &channels {
            let transform = &mut model.nodes[channel.node].transform;
            if let Transform::Matrix(matrix) = *transform {
                let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
                *transform = Transform::Parts { translation, rotation, scale };
            }
        }
        model.animations.push(Animation { name: source.name.clone().unwrap_or_default(), channels });
    }
    Ok(())
}

fn read_channel(
    file: &File<'_>,
    owner: &json::Animation,
    source: &animation::Channel,
    node: usize,
    model: &Model,
    total_values: &mut usize,
) -> Result<Option<Channel>> {
    let (property, width) = match source.target.path {
        Checked::Valid(animation::Property::Translation) => (Property::Translation, 3),
        Checked::Valid(animation::Property::Rotation) => (Property::Rotation, 4),
        Checked::Valid(animation::Property::Scale) => (Property::Scale, 3),
        Checked::Valid(animation::Property::MorphTargetWeights) => (Property::Weights, model.nodes[node].weights.len()),
        Checked::Invalid => return Ok(None),
    };
    let sampler = get(&owner.samplers, source.sampler, "sampler")?;
    let (interpolation, parts) = match valid(&sampler.interpolation, "an interpolation")? {
        animation::Interpolation::Step => (Interpolation::Step, 1),
        animation::Interpolation::Linear => (Interpolation::Linear, 1),
        animation::Interpolation::CubicSpline => (Interpolation::Cubic, 3),
    };
    let (times, values) = (Accessor::open(file, sampler.input)?, Accessor::open(file, sampler.output)?);
    let (needed, present) = (times.count * parts * width, values.count * values.width);
    if needed == 0 {
        return Ok(None);
    }
    ensure!(present == needed, "a channel has {present} values where its keys need {needed}");
    *total_values += needed;
    limits::KEY_VALUES.check(*total_values)?;
    let times = times.floats::<1>(None).into_flattened();
    let values = match values.width {
        1 => values.floats::<1>(None).into_flattened(),
        3 => values.floats::<3>(None).into_flattened(),
        4 => values.floats::<4>(None).into_flattened(),
        width => return Err(format!("a channel's values have {width} components")),
    };
    ensure!(all_finite(&times) && all_finite(&values), "a key is not a finite number (NaN or infinity)");
    ensure!(times.is_sorted(), "a channel's keys are not in order of time");
    Ok(Some(Channel { node, property, interpolation, times, values }))
}
