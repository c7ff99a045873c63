//! Where each node is in the current pose.

use smalti_protocol::pack::{Node, Pack, Track};
use smalti_render::glam::Affine3A;
use smalti_render::{Arena, Executor, Serial, for_each};

use crate::curve::{self, Sample};
use crate::deform::Deformer;
use crate::draws::Instance;
use crate::{Pose, bytes_for, collect};

/// Enough nodes that sampling them outweighs waking another core.
const NODES_PER_JOB: usize = 64;

/// The changing state of one node.
pub(crate) struct Placement<'m> {
    /// Its transform while no track moves it.
    rest: Affine3A,
    local: Affine3A,
    pub world: Affine3A,
    weights: &'m mut [f32],
    /// A track has replaced its transform or its weights.
    animated: bool,
    /// It, or an ancestor, has changed since [`Hierarchy::settle`].
    pub moved: bool,
}

/// The nodes of a pack, posed.
pub(crate) struct Hierarchy<'m> {
    pub pack: Pack<'m>,
    pub nodes: &'m mut [Placement<'m>],
    /// From mesh space to world space, for each record of the joint table.
    palette: &'m mut [Affine3A],
}

impl<'m> Hierarchy<'m> {
    pub fn bytes_needed(pack: &Pack) -> u64 {
        let tables = pack.tables();
        let weights = tables.nodes.iter().map(|node| u64::from(node.weights.len)).sum();
        bytes_for::<Placement>(tables.nodes.len() as u64)
            .saturating_add(bytes_for::<f32>(weights))
            .saturating_add(bytes_for::<Affine3A>(tables.joints.len() as u64))
    }

    /// The hierarchy at rest, with every node marked as moved.
    pub fn new(pack: Pack<'m>, arena: &mut Arena<'m>) -> Option<Self> {
        let tables = *pack.tables();
        let weight_count = tables.nodes.iter().map(|node| node.weights.len as usize).sum();
        let mut free_weights = arena.plain::<f32>(weight_count)?;
        let placements = tables.nodes.iter().map(|node| {
            let rest = Affine3A::from_cols_array(&node.transform);
            let weights = free_weights.split_off_mut(..node.weights.len as usize).unwrap_or_default();
            weights.copy_from_slice(pack.data(node.weights));
            Placement { rest, local: rest, world: rest, weights, animated: false, moved: true }
        });
        let nodes = collect(arena, tables.nodes.len(), placements)?;
        let mut hierarchy = Self { pack, nodes, palette: arena.filled(tables.joints.len(), |_| Affine3A::IDENTITY)? };
        hierarchy.propagate();
        Some(hierarchy)
    }

    /// Replaces a node's transform at rest.
    pub fn set_transform(&mut self, node: u32, transform: Affine3A) {
        let node = &mut self.nodes[node as usize];
        (node.rest, node.local, node.moved) = (transform, transform, true);
    }

    /// Samples the tracks of `pose` as jobs, and works out the world transform of each node that has moved.
    pub fn pose(&mut self, pose: Pose, executor: &dyn Executor) {
        let (pack, tables) = (&self.pack, self.pack.tables());
        let animation = pose.animation.and_then(|index| tables.animations.get(index as usize));
        let tracks = animation.map_or(&[][..], |animation| animation.tracks.of(tables.tracks));
        let executor = if tracks.len() > NODES_PER_JOB { executor } else { &Serial };
        for_each(executor, self.nodes.chunks_mut(NODES_PER_JOB).enumerate(), |(job, placements)| {
            let first = job * NODES_PER_JOB;
            let mut tracks = tracks[tracks.partition_point(|track| (track.node as usize) < first)..].iter().peekable();
            for (index, placement) in (first..).zip(placements) {
                let track = tracks.next_if(|track| track.node as usize == index);
                placement.animate(pack, &tables.nodes[index], track, pose.time);
            }
        });
        self.propagate();
    }

    fn propagate(&mut self) {
        let tables = self.pack.tables();
        for (index, node) in tables.nodes.iter().enumerate() {
            let (earlier, later) = self.nodes.split_at_mut(index);
            let (parent, this) = (earlier.get(node.parent as usize), &mut later[0]);
            this.moved |= parent.is_some_and(|parent| parent.moved);
            if this.moved {
                this.world = parent.map_or(this.local, |parent| parent.world * this.local);
            }
        }
        for (matrix, joint) in self.palette.iter_mut().zip(tables.joints) {
            let node = &self.nodes[joint.node as usize];
            if node.moved {
                *matrix = node.world * Affine3A::from_cols_array(&joint.inverse_bind);
            }
        }
    }

    /// Forgets what has moved, once everything that depends on it has followed.
    pub fn settle(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.moved = false);
    }

    /// Whether a node, or any joint of its skin, has moved.
    pub fn has_moved(&self, node: u32) -> bool {
        let tables = self.pack.tables();
        let mut joints = tables.nodes[node as usize].joints.of(tables.joints).iter();
        self.nodes[node as usize].moved || joints.any(|joint| self.nodes[joint.node as usize].moved)
    }

    /// What moves the vertices of an instance.
    pub fn deformer(&self, instance: &Instance) -> Deformer<'_> {
        let (node, primitive) = instance.records(&self.pack);
        Deformer::new(&self.pack, node, primitive, self.nodes[instance.node as usize].weights, self.palette)
    }
}

impl Placement<'_> {
    fn animate(&mut self, pack: &Pack, node: &Node, track: Option<&Track>, time: f32) {
        if track.is_none() && !self.animated {
            return;
        }
        (self.animated, self.moved) = (track.is_some(), true);
        self.local = track.and_then(|track| curve::transform(pack, track, time)).unwrap_or(self.rest);
        match track.filter(|track| track.weights.has_keys()) {
            Some(track) => {
                let sample = Sample::new(pack, &track.weights, time);
                self.weights.iter_mut().enumerate().for_each(|(index, weight)| *weight = sample.component(index));
            }
            None => self.weights.copy_from_slice(pack.data(node.weights)),
        }
    }
}
