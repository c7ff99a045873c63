//! The scene that a client has loaded.

use smalti_protocol::pack::{NONE, Pack};
use smalti_protocol::reply::SceneInfo;
use smalti_protocol::request::{OpenScene, SetCamera, SetPose, Source, Viewpoint};
use smalti_render::glam::Affine3A;
use smalti_render::{Bounds, Executor, Frame, Shading};
use smalti_scene::{CameraChoice, Pose, Scene};
use smalti_world::{Walk, World};

use super::fault::Fault;
use super::resources::Resources;
use super::{camera, sizing};
use crate::{Block, Memory};

/// The walk has no end. This much of it is offered as the world's animation.
const WALK_SECONDS: f32 = 24.0;
/// The latest moment of the walk, which is reached by playing all that comes before it.
const WALK_LIMIT_SECONDS: u32 = 3600;

/// The memory that a [`Stage`] borrows.
#[derive(Default)]
pub struct Storage<'a> {
    pack: Option<Block<'a, u32>>,
    state: Option<Block<'a, u8>>,
}

#[allow(clippy::large_enum_variant, reason = "there is one, and no heap to move a variant to")]
pub enum Stage<'s> {
    Empty,
    Pack(Scene<'s>),
    World { world: World<'s>, walk: Walk, steps: u32 },
}

/// What decides a frame, apart from the scene.
pub struct Shot<'a> {
    pub camera: &'a SetCamera,
    pub shading: Shading,
    pub aspect: f32,
    pub objects: &'a Resources<'a>,
}

impl<'s> Stage<'s> {
    /// Loads a pack that has been received.
    pub fn uploaded<'a>(
        pack: Block<'a, u32>,
        storage: &'s mut Storage<'a>,
        memory: &'a Memory<'a>,
    ) -> Result<Self, Fault> {
        Self::from_pack(Pack::open(storage.pack.insert(pack))?, &mut storage.state, memory)
    }

    /// Loads a scene that the guest has.
    pub fn open<'a>(
        request: OpenScene,
        initrd: &'s [u8],
        storage: &'s mut Storage<'a>,
        memory: &'a Memory<'a>,
        executor: &dyn Executor,
    ) -> Result<Self, Fault> {
        let pack = match request.source {
            Source::Empty => return Ok(Self::Empty),
            Source::Model => smalti_mosaic::build(storage.pack.insert(memory.reserve(smalti_mosaic::WORDS)?))?,
            Source::Initrd if initrd.is_empty() => {
                return Err(Fault::Absent("the guest has no initrd, and no scene in its image"));
            }
            Source::Initrd => crate::boot::open_initrd(initrd)?,
            Source::World => {
                // Half of what is free stays so, for frames and for drawing.
                let most = World::RECOMMENDED_BYTES.min(memory.free_bytes() / 2);
                let room = storage.state.insert(memory.reserve_up_to(World::COMFORTABLE_BYTES, most)?);
                let world =
                    World::new(room, request.seed, executor).or(Err(Fault::Absent("the world does not fit")))?;
                return Ok(Self::World { world, walk: Walk::default(), steps: 0 });
            }
        };
        Self::from_pack(pack, &mut storage.state, memory)
    }

    fn from_pack<'a>(
        pack: Pack<'s>,
        state: &'s mut Option<Block<'a, u8>>,
        memory: &'a Memory<'a>,
    ) -> Result<Self, Fault> {
        let room = state.insert(memory.reserve(Scene::bytes_needed(&pack))?);
        Ok(Self::Pack(Scene::new(pack, room)?))
    }

    pub fn info(&self) -> SceneInfo {
        match self {
            Self::Empty => SceneInfo::default(),
            Self::World { .. } => SceneInfo { animations: 1, duration: WALK_SECONDS, ..SceneInfo::default() },
            Self::Pack(scene) => {
                let tables = scene.pack().tables();
                SceneInfo {
                    primitives: sizing::count(scene.pack()).primitives,
                    nodes: tables.nodes.len() as u32,
                    cameras: tables.cameras.len() as u32,
                    animations: tables.animations.len() as u32,
                    duration: tables.animations.first().map_or(0.0, |animation| animation.duration),
                }
            }
        }
    }

    pub fn set_transform(&mut self, node: u32, transform: Affine3A) -> Result<(), Fault> {
        let Self::Pack(scene) = self else { return Err(Fault::NotFound("node", node)) };
        Ok(scene.set_transform(node, transform)?)
    }

    /// Goes to the moment of a draw's frame number `frame`.
    pub fn pose(&mut self, pose: &SetPose, frame: u32) -> Result<(), Fault> {
        let animation = Some(pose.animation).filter(|&animation| animation != NONE);
        let time = pose.time + pose.step * frame as f32;
        match (self, animation) {
            (Self::Pack(scene), _) => scene.set_pose(Pose { animation, time })?,
            (Self::Empty, None) => {}
            (Self::World { world, walk, steps }, None | Some(0)) => {
                let wanted = animation.map_or(0, |_| libm::roundf(time * Walk::FRAMES_A_SECOND as f32) as u32);
                Fault::check_limit("the walk's time in seconds", wanted / Walk::FRAMES_A_SECOND, WALK_LIMIT_SECONDS)?;
                if wanted < *steps {
                    return Err(Fault::Unsupported("the walk changes the world, so open it again to go back in time"));
                }
                (*steps..wanted).for_each(|_| walk.advance(world));
                *steps = wanted;
            }
            (_, Some(animation)) => return Err(Fault::NotFound("animation", animation)),
        }
        Ok(())
    }

    /// Lends `draw` the frame of the present moment, with the default background and one sample, and a number
    /// for [`Canvas::follow_mesh_layout`](crate::Canvas::follow_mesh_layout).
    pub fn frame<R>(
        &mut self,
        shot: &Shot<'_>,
        executor: &dyn Executor,
        draw: impl FnOnce(Frame<'_>, u64) -> Result<R, Fault>,
    ) -> Result<R, Fault> {
        let Shot { camera: request, shading, aspect, objects } = *shot;
        let finish = |frame: &Frame<'_>, layout| {
            objects.with_draws(frame.draws, shading, |draws| draw(Frame { draws, ..*frame }, layout))
        };
        let resolve = |own, bounds: Bounds| camera::resolve(request, own, || bounds.union(objects.bounds()), aspect);
        match (self, request.viewpoint) {
            (Self::Pack(scene), viewpoint) => {
                let index = match viewpoint {
                    Viewpoint::Numbered => Some(request.index),
                    Viewpoint::Default if !scene.pack().tables().cameras.is_empty() => Some(0),
                    _ => None,
                };
                let own = index.map(|index| scene.camera(CameraChoice::Index(index), executor)).transpose()?;
                let camera = resolve(own, scene.bounds());
                scene.set_shading(shading);
                finish(&Frame::new(camera, scene.draws(&camera, aspect, executor)), 0)
            }
            (_, Viewpoint::Numbered) => Err(Fault::NotFound("camera", request.index)),
            (Self::Empty, _) => finish(&Frame::new(resolve(None, Bounds::EMPTY), &[]), 0),
            (Self::World { world, .. }, Viewpoint::Default) => world.frame_with_stats(executor, |frame, stats| {
                finish(&Frame { camera: resolve(Some(frame.camera), Bounds::EMPTY), ..*frame }, stats.compactions)
            }),
            (Self::World { .. }, _) => Err(Fault::Unsupported("the world is seen through the walker's eyes alone")),
        }
    }
}
