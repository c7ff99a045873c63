//! The scene as its users see it.

use core::iter::once;

use smalti_protocol::pack::Pack;
use smalti_render::glam::Affine3A;
use smalti_render::{Arena, Bounds, Camera, Draw, Executor, Frustum, Shading};

use crate::draws::{Draws, Instance};
use crate::groups::Groups;
use crate::hierarchy::Hierarchy;
use crate::{bytes_for, collect, measure};

/// The most draws in a scene: its nodes' primitives, counted once for each node.
pub const MAX_DRAWS: u64 = 1 << 22;

/// Why a scene could not do what was asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Less memory was lent than [`Scene::bytes_needed`].
    #[error("the scene needs {needed} bytes of working memory and has {capacity}")]
    Full {
        /// What it needs.
        needed: usize,
        /// What was lent.
        capacity: usize,
    },
    /// The pack's nodes ask for more than [`MAX_DRAWS`].
    #[error("the scene has {0} draws, and the limit is {MAX_DRAWS}")]
    TooManyDraws(u64),
    /// A node, camera or animation was asked for by a number that the pack does not have.
    #[error("there is no {what} {index}: the scene has {count}")]
    Missing {
        /// The kind of thing.
        what: &'static str,
        /// The number asked for, counting from 0.
        index: u32,
        /// How many there are.
        count: usize,
    },
}

/// A moment in an animation. The default is the rest pose, in which skins and default morph weights still apply.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    /// Which of the pack's animations plays, if any.
    pub animation: Option<u32>,
    /// Seconds from its start. Before its first key and after its last, their values hold.
    pub time: f32,
}

/// Where a picture is taken from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CameraChoice {
    /// The pack's first camera, or `Framing` if it has none.
    #[default]
    Default,
    /// A view of all of [`Scene::bounds`].
    Framing,
    /// One of the pack's cameras; see [`Pack::find_camera`].
    Index(u32),
}

/// A pack, ready to be posed and drawn.
pub struct Scene<'m> {
    hierarchy: Hierarchy<'m>,
    draws: Draws<'m>,
    groups: Groups<'m>,
    /// Room for the draws of one frame, when they differ from the kept ones.
    frame_memory: &'m mut [u8],
    rest_bounds: Bounds,
    shading: Shading,
    pose: Pose,
    /// The pose or a transform has been set since the last frame.
    stale: bool,
}

impl<'m> Scene<'m> {
    /// How much memory [`new`](Self::new) needs for this pack.
    pub fn bytes_needed(pack: &Pack) -> usize {
        let Ok(draws) = check_draws(pack) else { return 0 };
        let parts = [Hierarchy::bytes_needed(pack), Draws::bytes_needed(pack), Groups::bytes_needed(pack)];
        usize::try_from(parts.into_iter().fold(bytes_for::<Draw>(draws), u64::saturating_add)).unwrap_or(usize::MAX)
    }

    /// Loads a pack, in its rest pose and with Gouraud shading.
    pub fn new(pack: Pack<'m>, memory: &'m mut [u8]) -> Result<Self, Error> {
        check_draws(&pack)?;
        let (needed, capacity) = (Self::bytes_needed(&pack), memory.len());
        let memory = memory.get_mut(..needed).ok_or(Error::Full { needed, capacity })?;
        Self::load(pack, memory).ok_or(Error::Full { needed, capacity })
    }

    fn load(pack: Pack<'m>, memory: &'m mut [u8]) -> Option<Self> {
        let (frame_memory, memory) = memory.split_at_mut(bytes_for::<Draw>(Instance::count(&pack)) as usize);
        let (arena, shading) = (&mut Arena::new(memory), Shading::Gouraud);
        let hierarchy = Hierarchy::new(pack, arena)?;
        let (draws, groups) = (Draws::new(&pack, shading, arena)?, Groups::new(&pack, arena)?);
        let rest_bounds =
            pack.extent().bounds().unwrap_or_else(|| measure::grow(Bounds::EMPTY, &hierarchy, &[], usize::MAX));
        Some(Self { hierarchy, draws, groups, frame_memory, rest_bounds, shading, pose: Pose::default(), stale: true })
    }

    /// The pack that it was loaded from.
    pub fn pack(&self) -> &Pack<'m> {
        &self.hierarchy.pack
    }

    /// Chooses the shading of all materials but the unlit ones.
    pub fn set_shading(&mut self, shading: Shading) {
        if core::mem::replace(&mut self.shading, shading) != shading {
            self.draws.set_shading(&self.hierarchy.pack, shading);
        }
    }

    /// Chooses the pose of the next frames. An animation is evaluated anew after each call.
    pub fn set_pose(&mut self, pose: Pose) -> Result<(), Error> {
        if let Some(index) = pose.animation {
            find("animation", self.pack().tables().animations, index)?;
        }
        self.stale |= pose.animation.or(self.pose.animation).is_some();
        self.pose = pose;
        Ok(())
    }

    /// Replaces the transform from a node to its parent. An animation that moves the node overrides it.
    pub fn set_transform(&mut self, node: u32, transform: Affine3A) -> Result<(), Error> {
        find("node", self.pack().tables().nodes, node)?;
        self.hierarchy.set_transform(node, transform);
        self.stale = true;
        Ok(())
    }

    /// The world box of all vertices as the pack places them. While an animation is chosen the box holds all its
    /// moments, so that a camera which frames it stands still.
    pub fn bounds(&self) -> Bounds {
        let animation = self.pose.animation.map(|index| &self.pack().tables().animations[index as usize]);
        animation.and_then(|animation| animation.extent.bounds()).unwrap_or(self.rest_bounds)
    }

    /// A camera in the current pose.
    pub fn camera(&mut self, choice: CameraChoice, executor: &dyn Executor) -> Result<Camera, Error> {
        let cameras = self.pack().tables().cameras;
        let camera = match choice {
            CameraChoice::Default => cameras.first(),
            CameraChoice::Framing => None,
            CameraChoice::Index(index) => Some(find("camera", cameras, index)?),
        };
        let Some(camera) = camera else { return Ok(Camera::framing(self.bounds())) };
        self.update(executor);
        Ok(Camera { to_world: self.hierarchy.nodes[camera.node as usize].world, lens: camera.lens() })
    }

    /// The draws of a frame in the current pose, less the branches of the hierarchy that `camera` cannot see in a
    /// picture `aspect` times as wide as it is high.
    pub fn draws(&mut self, camera: &Camera, aspect: f32, executor: &dyn Executor) -> &[Draw<'_>] {
        self.update(executor);
        let (frustum, count) = (Frustum::new(camera, aspect), self.draws.len());
        let hidden: usize = self.groups.hidden(&frustum).map(|run| run.len()).sum();
        if let Some(all) = self.draws.as_slice().filter(|_| hidden == 0) {
            return all;
        }
        let mut shown_from = 0;
        let shown = self
            .groups
            .hidden(&frustum)
            .chain(once(count..count))
            .map(|run| core::mem::replace(&mut shown_from, run.end)..run.start);
        let draws = shown.flat_map(|run| self.draws.posed(run));
        collect(&mut Arena::new(self.frame_memory), count - hidden, draws).unwrap_or_default()
    }

    fn update(&mut self, executor: &dyn Executor) {
        if core::mem::take(&mut self.stale) {
            self.hierarchy.pose(self.pose, executor);
            self.draws.follow(&self.hierarchy, executor);
            self.groups.follow(&self.hierarchy, &self.draws);
            self.hierarchy.settle();
        }
    }
}

/// The number of draws, if it is within the limit.
pub(crate) fn check_draws(pack: &Pack) -> Result<u64, Error> {
    let draws = Instance::count(pack);
    if draws <= MAX_DRAWS { Ok(draws) } else { Err(Error::TooManyDraws(draws)) }
}

fn find<'a, T>(what: &'static str, table: &'a [T], index: u32) -> Result<&'a T, Error> {
    table.get(index as usize).ok_or(Error::Missing { what, index, count: table.len() })
}
