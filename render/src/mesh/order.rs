//! Sorting primitives so that each cluster is compact and faces one way.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::MeshSource;
use super::cluster::face_normal;
use crate::{Bounds, Topology};

/// A primitive's place and direction.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Keyed {
    /// The middle of its box, then its normal.
    keys: [u16; 6],
    pub number: u32,
}

pub(super) const KEYED_WORDS: usize = size_of::<Keyed>() / 4;

/// Splitting by direction costs shared vertices, so only the last few splits may do it.
const MOST_CLUSTERS_TO_SPLIT_BY_DIRECTION: usize = 16;

/// Fills `items` with the source's primitives, in the order that clusters should take them.
pub(super) fn arrange(source: &MeshSource<'_>, items: &mut [Keyed]) {
    let bounds = Bounds::around(source.positions.iter().map(|&position| position.into()));
    let scale = f32::from(u16::MAX) * 0.5 / bounds.half_size().max_element();
    for (number, item) in (0..).zip(items.iter_mut()) {
        let points = source.points(number);
        let place = (Bounds::around(points).centre() - bounds.min) * scale;
        let normal = if source.topology == Topology::Triangles { face_normal(points) } else { Vec3::ZERO };
        let direction = (normal + 1.0) * 32767.0;
        *item = Keyed {
            keys: [place.x, place.y, place.z, direction.x, direction.y, direction.z].map(|key| key as u16),
            number,
        };
    }
    split(items, source.topology.per_cluster());
}

/// A k-d tree whose leaves are full clusters.
fn split(items: &mut [Keyed], cluster_size: usize) {
    let clusters = items.len().div_ceil(cluster_size);
    if clusters <= 1 {
        items.sort_unstable_by_key(|item| item.number);
        return;
    }
    let (mut least, mut greatest) = ([u16::MAX; 6], [0u16; 6]);
    for item in items.iter().step_by(clusters.div_ceil(16)) {
        for axis in 0..6 {
            least[axis] = least[axis].min(item.keys[axis]);
            greatest[axis] = greatest[axis].max(item.keys[axis]);
        }
    }
    let extent = |axis: &usize| greatest[*axis] - least[*axis];
    let (place, direction) = ((0..3).max_by_key(extent).unwrap_or(0), (3..6).max_by_key(extent).unwrap_or(3));
    let faces_both_ways = extent(&direction) > u16::MAX / 4 * 3;
    let by_direction = faces_both_ways && (4..=MOST_CLUSTERS_TO_SPLIT_BY_DIRECTION).contains(&clusters);
    let axis = if by_direction { direction } else { place };
    let middle = clusters / 2 * cluster_size;
    // The number breaks ties, so the result does not depend on how the library selects.
    items.select_nth_unstable_by_key(middle, |item| u64::from(item.keys[axis]) << 32 | u64::from(item.number));
    let (first, second) = items.split_at_mut(middle);
    split(first, cluster_size);
    split(second, cluster_size);
}
