//! Putting draws in order, and giving every cluster and primitive of the frame a number.

use bytemuck::{Pod, Zeroable};

use crate::mesh::CLUSTER_SIZE;
use crate::{Camera, Draw, Error, Frustum, MAX_PICTURE_SIZE};

/// Sequence numbers are a cluster's number times 64 plus a place in it, and the greatest means "no cut".
const MOST_CLUSTERS: u64 = (u32::MAX as usize / CLUSTER_SIZE) as u64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Planned {
    /// Its place in the frame's draws.
    pub draw: u32,
    pub first_cluster: u32,
    /// Of two primitives at one depth, the one with the lower order wins.
    pub first_order: u32,
    /// Neighbouring draws share a group if either all or none of them depend on order.
    pub group: u32,
}

pub(super) struct Plan<'p> {
    pub items: &'p [Planned],
    pub clusters: u32,
    pub primitives: u32,
}

/// Zero for a draw that does not blend; otherwise it grows towards the eye.
#[inline(always)]
fn sort_key(draw: &Draw<'_>, camera: &Camera) -> u32 {
    if !draw.state.blends() {
        return 0;
    }
    let offset = draw.transform.transform_point3a(draw.mesh.bounds().centre().into()) - camera.to_world.translation;
    let nearness = offset.dot(camera.to_world.z_axis) + 0.0;
    let bits = if nearness.is_nan() { 0 } else { nearness.to_bits() };
    if bits >> 31 == 0 { bits | 1 << 31 } else { !bits }
}

/// The draws that a camera can see, in the order that they are drawn: for renderers that take the same frames.
///
/// `scratch` needs a word for each draw.
pub fn draw_order<'d, 'a>(
    draws: &'d [Draw<'a>],
    camera: &Camera,
    aspect: f32,
    scratch: &'d mut [u64],
) -> Result<impl Iterator<Item = &'d Draw<'a>> + use<'d, 'a>, Error> {
    Error::check_words("the order of draws", 2 * draws.len(), bytemuck::cast_slice(scratch))?;
    let mut count = 0;
    for (index, draw) in draws.iter().enumerate() {
        if Frustum::in_space_of(&draw.transform, camera, aspect).touches(&draw.mesh.bounds()) {
            scratch[count] = u64::from(sort_key(draw, camera)) << 32 | index as u64;
            count += 1;
        }
    }
    scratch[..count].sort_unstable();
    Ok(scratch[..count].iter().map(|&key| &draws[key as u32 as usize]))
}

fn validate(draw: &Draw<'_>) -> Result<(), Error> {
    if draw.state.is_ordered() && draw.mesh.is_reordered() {
        return Err(Error::Invalid(
            "a mesh that is blended, or drawn without depth, must be prepared without `reorder`",
        ));
    }
    let Some(viewport) = draw.state.viewport else { return Ok(()) };
    crate::surface::check_picture_size(viewport.width, viewport.height)?;
    let offset = viewport.x.unsigned_abs().max(viewport.y.unsigned_abs()).max(1);
    Error::check_range("a viewport's distance from the picture's corner", offset.into(), MAX_PICTURE_SIZE.into())
}

impl<'p> Plan<'p> {
    /// `items` has a place for each draw.
    pub fn new(draws: &[Draw<'_>], camera: &Camera, items: &'p mut [Planned]) -> Result<Self, Error> {
        let (mut front, mut back) = (0, items.len());
        for (index, draw) in (0..).zip(draws) {
            let item = Planned { draw: index, group: sort_key(draw, camera), ..Planned::zeroed() };
            if item.group == 0 {
                items[front] = item;
                front += 1;
            } else {
                back -= 1;
                items[back] = item;
            }
        }
        items[back..].sort_unstable_by_key(|item| (item.group, item.draw));

        let (mut clusters, mut primitives): (u64, u32) = (0, 0);
        let (mut group, mut was_ordered) = (0, false);
        for item in items.iter_mut() {
            let draw = &draws[item.draw as usize];
            validate(draw)?;
            group += u32::from(draw.state.is_ordered() != was_ordered);
            was_ordered = draw.state.is_ordered();
            (item.first_cluster, item.first_order, item.group) = (clusters as u32, primitives, group);
            clusters += draw.mesh.cluster_count() as u64;
            primitives = primitives.wrapping_add(draw.mesh.primitive_count());
        }
        Error::check_range("a frame's count of 64-triangle clusters", clusters.max(1), MOST_CLUSTERS)?;
        Ok(Self { items, clusters: clusters as u32, primitives })
    }

    /// The items from the one that holds `cluster` onwards.
    pub fn from(&self, cluster: u32) -> &'p [Planned] {
        &self.items[self.items.partition_point(|item| item.first_cluster <= cluster).saturating_sub(1)..]
    }
}
