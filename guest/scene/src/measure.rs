//! The world box of a scene's vertices, which the default camera frames.

use smalti_protocol::pack::Pack;
use smalti_render::glam::{Affine3A, Vec3};
use smalti_render::{Arena, Bounds, Serial};

use crate::draws::Instance;
use crate::hierarchy::Hierarchy;
use crate::scene::check_draws;
use crate::{Error, Pose};

/// The vertices that a primitive was prepared from, used or not.
pub struct Source<'a> {
    positions: &'a [[f32; 3]],
    bounds: Bounds,
}

impl<'a> Source<'a> {
    /// Finds their box.
    pub fn new(positions: &'a [[f32; 3]]) -> Self {
        Self { positions, bounds: Bounds::around(positions.iter().map(|&position| position.into())) }
    }
}

/// Measures a draft of a pack, so that its writer can store the boxes and no guest has to visit every vertex.
pub struct Survey<'m> {
    hierarchy: Hierarchy<'m>,
    at_rest: Bounds,
}

impl<'m> Survey<'m> {
    /// How much memory [`new`](Self::new) needs for this pack.
    pub fn bytes_needed(pack: &Pack) -> usize {
        usize::try_from(Hierarchy::bytes_needed(pack)).unwrap_or(usize::MAX)
    }

    /// Measures the rest pose. `sources` has one for each primitive.
    pub fn new(pack: Pack<'m>, sources: &[Source], memory: &'m mut [u8]) -> Result<Self, Error> {
        check_draws(&pack)?;
        let full = Error::Full { needed: Self::bytes_needed(&pack), capacity: memory.len() };
        let hierarchy = Hierarchy::new(pack, &mut Arena::new(memory)).ok_or(full)?;
        Ok(Self { at_rest: grow(Bounds::EMPTY, &hierarchy, sources, usize::MAX), hierarchy })
    }

    /// The exact world box of all vertices in the rest pose.
    pub fn at_rest(&self) -> Bounds {
        self.at_rest
    }

    /// That box, grown around evenly spaced moments of the animation with this number.
    pub fn during(&mut self, animation: u32) -> Bounds {
        const MOMENTS: u8 = 32;
        const VERTICES: usize = 512;
        let duration = self.hierarchy.pack.tables().animations.get(animation as usize).map_or(0.0, |it| it.duration);
        (0..=MOMENTS).fold(self.at_rest, |bounds, moment| {
            let time = duration * f32::from(moment) / f32::from(MOMENTS);
            self.hierarchy.settle();
            self.hierarchy.pose(Pose { animation: Some(animation), time }, &Serial);
            grow(bounds, &self.hierarchy, &[], VERTICES)
        })
    }
}

/// Grows `bounds` around the instances that have moved. A bent one gives at most about `most_vertices`, evenly picked.
///
/// `sources` has the vertices of each primitive. A rigid one that is not among them counts as the box of its mesh.
pub(crate) fn grow(mut bounds: Bounds, hierarchy: &Hierarchy, sources: &[Source], most_vertices: usize) -> Bounds {
    let pack = &hierarchy.pack;
    for instance in Instance::all(pack).filter(|instance| hierarchy.has_moved(instance.node)) {
        let to_world = hierarchy.nodes[instance.node as usize].world;
        let more = if instance.bends(pack) {
            let deformer = hierarchy.deformer(&instance);
            let picked = (0..deformer.vertex_count()).step_by(deformer.vertex_count().div_ceil(most_vertices).max(1));
            around(picked.map(|index| deformer.vertex(index).0), deformer.transform(to_world))
        } else if let Some(source) = sources.get(instance.primitive as usize) {
            // Most instances of a crowd lie inside what has been found already.
            if bounds.union(source.bounds.transformed(&to_world)) == bounds {
                continue;
            }
            around(source.positions.iter().map(|&position| position.into()), to_world)
        } else {
            pack.mesh(instance.records(pack).1.mesh).map_or(Bounds::EMPTY, |mesh| mesh.bounds().transformed(&to_world))
        };
        bounds = bounds.union(more);
    }
    bounds
}

fn around(points: impl Iterator<Item = Vec3>, to_world: Affine3A) -> Bounds {
    Bounds::around(points.map(|point| to_world.transform_point3(point)))
}
