//! Gathers an animation's channels into one track for each node.

use std::collections::BTreeMap;

use smalti_import::{Animation, Interpolation, Model, Property, Transform};
use smalti_protocol::pack::{Curve, Error, Track, Writer};

/// Writes the keys and returns the tracks, in node order.
pub(super) fn tracks(model: &Model, animation: &Animation, writer: &mut Writer) -> Result<Vec<Track>, Error> {
    let mut tracks = BTreeMap::new();
    for channel in &animation.channels {
        let track = tracks.entry(channel.node).or_insert(Track { node: channel.node as u32, ..Track::default() });
        let interpolation = match channel.interpolation {
            Interpolation::Step => Curve::STEP,
            Interpolation::Linear => Curve::LINEAR,
            Interpolation::Cubic => Curve::CUBIC,
        };
        *match channel.property {
            Property::Translation => &mut track.translation,
            Property::Rotation => &mut track.rotation,
            Property::Scale => &mut track.scale,
            Property::Weights => &mut track.weights,
        } = Curve { interpolation, times: writer.data(&channel.times)?, values: writer.data(&channel.values)? };
    }
    for (&node, track) in &mut tracks {
        hold_other_parts(track, model.nodes[node].transform, writer)?;
    }
    Ok(tracks.into_values().collect())
}

/// A track replaces all of a transform or none of it, so the parts without a channel get one key: their value at rest.
fn hold_other_parts(track: &mut Track, rest: Transform, writer: &mut Writer) -> Result<(), Error> {
    let curves = [&mut track.scale, &mut track.rotation, &mut track.translation];
    if !curves.iter().any(|curve| curve.has_keys()) {
        return Ok(());
    }
    let (scale, rotation, translation) = match rest {
        Transform::Parts { translation, rotation, scale } => (scale, rotation, translation),
        Transform::Matrix(matrix) => matrix.to_scale_rotation_translation(),
    };
    let values: [&[f32]; 3] = [&scale.to_array(), &rotation.to_array(), &translation.to_array()];
    for (curve, value) in curves.into_iter().zip(values).filter(|(curve, _)| !curve.has_keys()) {
        *curve = Curve { interpolation: Curve::STEP, times: writer.data(&[0.0f32])?, values: writer.data(value)? };
    }
    Ok(())
}
