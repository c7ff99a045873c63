//! Samples keyframes as the glTF specification says.

use smalti_protocol::pack::{Curve, Pack, Track};
use smalti_render::glam::{Affine3A, Quat, Vec3};

/// A curve at one moment: the keys around it, and how far it is from the first to the second.
pub(crate) struct Sample<'a> {
    interpolation: u32,
    width: usize,
    before: &'a [f32],
    after: &'a [f32],
    fraction: f32,
    seconds_apart: f32,
}

impl<'a> Sample<'a> {
    /// Finds `time` on a curve that has keys. Before the first key and after the last, their values hold.
    pub fn new(pack: &Pack<'a>, curve: &Curve, time: f32) -> Self {
        Self::among(curve.interpolation, pack.data(curve.times), pack.data(curve.values), time)
    }

    fn among(interpolation: u32, times: &[f32], values: &'a [f32], time: f32) -> Self {
        let stride = values.len() / times.len();
        let passed = times.partition_point(|&key| key <= time);
        let (first, second) = (passed.saturating_sub(1), passed.min(times.len() - 1));
        let seconds_apart = times[second] - times[first];
        let moving = seconds_apart > 0.0 && interpolation != Curve::STEP;
        Self {
            interpolation,
            width: if interpolation == Curve::CUBIC { stride / 3 } else { stride },
            before: &values[first * stride..][..stride],
            after: &values[second * stride..][..stride],
            fraction: if moving { (time - times[first]) / seconds_apart } else { 0.0 },
            seconds_apart,
        }
    }

    /// One float of the value.
    pub fn component(&self, index: usize) -> f32 {
        let (t, before, after) = (self.fraction, self.before, self.after);
        if self.interpolation != Curve::CUBIC {
            return before[index] + t * (after[index] - before[index]);
        }
        let [in_tangent, value, out_tangent] = [0, 1, 2].map(|part| part * self.width + index);
        let rest = 1.0 - t;
        let bend = t * rest * (rest * before[out_tangent] - t * after[in_tangent]) * self.seconds_apart;
        before[value] + t * t * (3.0 - 2.0 * t) * (after[value] - before[value]) + bend
    }

    fn vector(&self) -> Vec3 {
        Vec3::from([0, 1, 2].map(|index| self.component(index)))
    }

    fn rotation(&self) -> Quat {
        let unit = |q: Quat| if q.length_squared() > 0.0 { q.normalize() } else { Quat::IDENTITY };
        if self.interpolation == Curve::LINEAR && self.fraction > 0.0 {
            let [from, to] = [self.before, self.after].map(|key| unit(Quat::from_slice(key)));
            return unit(from.slerp(to, self.fraction));
        }
        unit(Quat::from_array([0, 1, 2, 3].map(|index| self.component(index))))
    }
}

/// The local transform that a track gives its node, if it moves the node.
pub(crate) fn transform(pack: &Pack, track: &Track, time: f32) -> Option<Affine3A> {
    let at = |curve| Sample::new(pack, curve, time);
    track.translation.has_keys().then(|| {
        let (scale, translation) = (at(&track.scale).vector(), at(&track.translation).vector());
        Affine3A::from_scale_rotation_translation(scale, at(&track.rotation).rotation(), translation)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scalar(interpolation: u32, times: &[f32], values: &[f32], time: f32) -> f32 {
        Sample::among(interpolation, times, values, time).component(0)
    }

    #[test]
    fn step_holds_and_linear_blends_and_both_clamp() {
        let (times, values) = ([1.0, 2.0, 4.0], [10.0, 20.0, 0.0]);
        let moments = [0.0, 1.0, 1.5, 2.0, 3.0, 4.0, 9.0];
        assert_eq!(moments.map(|t| scalar(Curve::STEP, &times, &values, t)), [10., 10., 10., 20., 20., 0., 0.]);
        assert_eq!(moments.map(|t| scalar(Curve::LINEAR, &times, &values, t)), [10., 10., 15., 20., 10., 0., 0.]);
    }

    #[test]
    fn a_cubic_key_pair_reproduces_a_cubic_polynomial() {
        // t³ between 1 and 3. The outer tangents must play no part.
        let values = [99.0, 1.0, 3.0, 27.0, 27.0, 99.0];
        for time in [1.0, 1.25, 2.0, 2.5, 3.0] {
            assert!((scalar(Curve::CUBIC, &[1.0, 3.0], &values, time) - time * time * time).abs() < 1e-5);
        }
        assert_eq!(scalar(Curve::CUBIC, &[1.0, 3.0], &values, 7.0), 27.0);
    }

    #[test]
    fn keys_at_the_same_time_make_a_jump() {
        let at = |time| scalar(Curve::LINEAR, &[0.0, 1.0, 1.0, 2.0], &[0.0, 2.0, 6.0, 8.0], time);
        assert_eq!([at(0.5), at(1.0), at(1.5)], [1.0, 6.0, 7.0]);
    }

    #[test]
    fn rotation_takes_the_shorter_arc_at_an_even_pace() {
        let values = [Quat::IDENTITY.to_array(), (-Quat::from_rotation_y(2.0)).to_array()].concat();
        let turned = Sample::among(Curve::LINEAR, &[0.0, 1.0], &values, 0.25).rotation();
        assert!((turned * Vec3::X).abs_diff_eq(Quat::from_rotation_y(0.5) * Vec3::X, 1e-5));
    }
}
