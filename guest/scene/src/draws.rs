//! The draw of each primitive of each node, kept from frame to frame.

use core::ops::Range;

use smalti_protocol::pack::{Node, Pack, Primitive};
use smalti_render::{Arena, Bounds, Draw, Executor, Mesh, Serial, Shading, Topology, for_each};

use crate::deform;
use crate::hierarchy::Hierarchy;
use crate::materials::{self, Looks};
use crate::{bytes_for, collect};

/// A mesh of fewer vertices is one job; a larger one is shared between all cores.
const VERTICES_WORTH_SHARING: usize = 1024;

/// One primitive of one node.
#[derive(Clone, Copy)]
pub(crate) struct Instance {
    pub node: u32,
    pub primitive: u32,
}

impl Instance {
    /// All of them, in drawing order.
    pub fn all<'a>(pack: &Pack<'a>) -> impl Iterator<Item = Self> + use<'a> {
        (0..).zip(pack.tables().nodes).flat_map(|(node, record)| {
            (record.primitives.start..)
                .take(record.primitives.len as usize)
                .map(move |primitive| Self { node, primitive })
        })
    }

    /// How many there are, in one step a node.
    pub fn count(pack: &Pack) -> u64 {
        pack.tables().nodes.iter().map(|node| u64::from(node.primitives.len)).sum()
    }

    pub fn records<'a>(&self, pack: &Pack<'a>) -> (&'a Node, &'a Primitive) {
        (&pack.tables().nodes[self.node as usize], &pack.tables().primitives[self.primitive as usize])
    }

    pub fn bends(&self, pack: &Pack) -> bool {
        let (node, primitive) = self.records(pack);
        deform::bends(node, primitive)
    }
}

/// An instance whose vertices move, with its own copy of the mesh.
struct Bent<'m> {
    draw: usize,
    instance: Instance,
    words: &'m mut [u32],
}

impl Bent<'_> {
    fn mesh(&self) -> Option<Mesh<'_>> {
        Mesh::from_words(self.words).ok()
    }

    fn is_large(&self, hierarchy: &Hierarchy) -> bool {
        self.instance.records(&hierarchy.pack).1.positions.len as usize / 3 >= VERTICES_WORTH_SHARING
    }

    fn follow(&mut self, hierarchy: &Hierarchy, executor: &dyn Executor) {
        if hierarchy.has_moved(self.instance.node) {
            let deformer = hierarchy.deformer(&self.instance);
            // Opening the pack has checked that the mesh is deformable.
            let _ = Mesh::deform(self.words, executor, &|index| deformer.vertex(index as usize));
        }
    }
}

/// Every draw of the scene.
pub(crate) struct Draws<'m> {
    looks: &'m [Looks<'m>],
    /// The draws of bent instances hold the mesh at rest: their own copy cannot stay borrowed while it changes.
    list: &'m mut [Draw<'m>],
    bent: &'m mut [Bent<'m>],
}

impl<'m> Draws<'m> {
    pub fn bytes_needed(pack: &Pack) -> u64 {
        let fixed = bytes_for::<Looks>(pack.tables().materials.len() as u64) + bytes_for::<Bent>(0);
        let copy =
            |instance: Instance| size_of::<Bent>() as u64 + bytes_for::<u32>(instance.records(pack).1.mesh.len.into());
        let copies = Instance::all(pack).filter(|instance| instance.bends(pack)).map(copy);
        copies.fold(fixed + bytes_for::<Draw>(Instance::count(pack)), u64::saturating_add)
    }

    /// The draws at the origin, until [`follow`](Self::follow) places them.
    pub fn new(pack: &Pack<'m>, shading: Shading, arena: &mut Arena<'m>) -> Option<Self> {
        let tables = pack.tables();
        let looks: &[Looks] =
            collect(arena, tables.materials.len(), tables.materials.iter().map(|it| Looks::new(pack, it)))?;
        let draw = |instance: Instance| {
            let (_, primitive) = instance.records(pack);
            let material = primitive.material as usize;
            let draw = Draw::new(pack.mesh(primitive.mesh).ok()?, looks[material].under(shading));
            let mut state = materials::state(&tables.materials[material]);
            if draw.mesh.topology() == Topology::Points {
                state.point_size = materials::point_size(draw.mesh.primitive_count());
            }
            Some(Draw { state, ..draw })
        };
        let list = collect(arena, Instance::count(pack) as usize, Instance::all(pack).map_while(draw))?;

        let bending = || Instance::all(pack).enumerate().filter(|(_, instance)| instance.bends(pack));
        let empty = bending().map(|(draw, instance)| Bent { draw, instance, words: &mut [] });
        let bent = collect(arena, bending().count(), empty)?;
        for bent in &mut *bent {
            let words = list[bent.draw].mesh.words();
            bent.words = arena.plain(words.len())?;
            bent.words.copy_from_slice(words);
        }
        Some(Self { looks, list, bent })
    }

    pub fn set_shading(&mut self, pack: &Pack, shading: Shading) {
        let looks = self.looks;
        for (draw, instance) in self.list.iter_mut().zip(Instance::all(pack)) {
            draw.material = looks[instance.records(pack).1.material as usize].under(shading);
        }
    }

    /// Brings the draws of nodes that have moved up to date. Skins and morph targets are applied as jobs.
    pub fn follow(&mut self, hierarchy: &Hierarchy, executor: &dyn Executor) {
        for (draw, instance) in self.list.iter_mut().zip(Instance::all(&hierarchy.pack)) {
            let node = &hierarchy.nodes[instance.node as usize];
            if node.moved {
                draw.transform = node.world;
            }
        }
        let cores = if self.bent.len() > 1 { executor } else { &Serial };
        for_each(cores, self.bent.iter_mut().filter(|it| !it.is_large(hierarchy)), |it| it.follow(hierarchy, &Serial));
        for bent in &mut *self.bent {
            if bent.is_large(hierarchy) {
                bent.follow(hierarchy, executor);
            }
            let node_to_world = hierarchy.nodes[bent.instance.node as usize].world;
            self.list[bent.draw].transform = hierarchy.deformer(&bent.instance).transform(node_to_world);
        }
    }

    /// All the draws, if they can be used as they are.
    pub fn as_slice(&self) -> Option<&[Draw<'m>]> {
        self.bent.is_empty().then_some(self.list)
    }

    /// The draws from `range`, each with its mesh in the current pose.
    pub fn posed(&self, range: Range<usize>) -> impl Iterator<Item = Draw<'_>> {
        let mut bent = self.bent[self.bent.partition_point(|bent| bent.draw < range.start)..].iter().peekable();
        range.map(move |index| {
            let draw = self.list[index];
            Draw { mesh: bent.next_if(|bent| bent.draw == index).and_then(Bent::mesh).unwrap_or(draw.mesh), ..draw }
        })
    }

    /// The world box around the draws from `range`.
    pub fn bounds(&self, range: Range<usize>) -> Bounds {
        self.posed(range).map(|draw| draw.mesh.bounds().transformed(&draw.transform)).fold(Bounds::EMPTY, Bounds::union)
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }
}
