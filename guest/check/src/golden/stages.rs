//! Golden scenes of the standard materials, and the two built-in scenes.

use core::f32::consts::FRAC_PI_2;

use smalti_protocol::pack::Pack;
use smalti_render::glam::{Affine3A, Quat, Vec3};
use smalti_render::{
    Alpha, Arena, Camera, Cull, Draw, Executor, Filter, Frame, Lens, MeshSource, Sampler, Samples, Shading, Standard,
    State, Topology, Wrap,
};
use smalti_scene::{CameraChoice, Pose, Scene};
use smalti_service::Memory;
use smalti_world::{Walk, World};

use super::shapes::{ARENA_BYTES, Sheet, chequers, circle, mesh};
use super::{HEIGHT, Viewer, WIDTH};
use crate::outcome::{Outcome, Stop};

const LENS: Lens = Lens::Perspective { yfov: 0.8, near: 0.5, far: Some(60.0) };
const SEA: [[u8; 3]; 2] = [[235, 235, 225], [40, 110, 170]];
const EMBERS: [[u8; 3]; 2] = [[250, 200, 60], [200, 50, 40]];
/// Far enough to have broken blocks and placed others, and to be looking at them.
const WALK_FRAMES: u32 = 60;

pub fn camera() -> Camera {
    Camera::look_at(Vec3::new(0.5, 1.6, 7.0), Vec3::ZERO, LENS)
}

pub fn placed(scale: f32, rotation: Quat, translation: [f32; 3]) -> Affine3A {
    Affine3A::from_scale_rotation_translation(Vec3::splat(scale), rotation, translation.into())
}

/// Three rings, one in each shading and the last mirrored, on a floor that crosses five of the clipping planes.
pub fn still_life(memory: &Memory<'_>, quads: [u32; 2], view: Viewer<'_>) -> Outcome {
    let mut space = memory.reserve(ARENA_BYTES)?;
    let arena = &mut Arena::new(&mut space);
    let (torus, square) = (Sheet::torus(arena, quads)?.source(), Sheet::square(arena, 30.0)?.source());
    let (ring, floor) = (mesh(arena, &MeshSource { reorder: true, ..torus })?, mesh(arena, &square)?);
    let blocky = Sampler { mag: Filter::Nearest, min: Filter::Nearest, mip: None, ..Sampler::default() };
    let tiles = Standard { texture: Some(chequers(arena, SEA, Sampler::default())?), ..Standard::DEFAULT };
    let unlit = Standard { shading: Shading::Unlit, texture: Some(chequers(arena, EMBERS, blocky)?), ..tiles };
    let gouraud = Standard { vertex_colors: true, ..Standard::DEFAULT };
    let phong = Standard { shading: Shading::Phong, color: [120, 230, 130, 255], ..tiles };
    let draws = [
        Draw {
            transform: placed(90.0, Quat::from_rotation_x(-FRAC_PI_2), [0.0, -1.4, 0.0]),
            ..Draw::new(floor, &tiles)
        },
        Draw { transform: placed(1.0, Quat::from_rotation_y(0.5), [-2.7, 0.0, 0.0]), ..Draw::new(ring, &unlit) },
        Draw { transform: placed(1.2, Quat::from_rotation_x(-0.9), [-0.4, 0.0, 0.0]), ..Draw::new(ring, &gouraud) },
        Draw { transform: placed(-1.3, Quat::from_rotation_y(-0.4), [2.4, 0.1, 1.0]), ..Draw::new(ring, &phong) },
    ];
    view(&Frame::new(camera(), &draws))
}

pub fn shadings(memory: &Memory<'_>, _: &dyn Executor, view: Viewer<'_>) -> Outcome {
    still_life(memory, [40, 20], view)
}

pub fn four_samples(memory: &Memory<'_>, _: &dyn Executor, view: Viewer<'_>) -> Outcome {
    still_life(memory, [9, 5], &mut |frame| view(&Frame { samples: Samples::Four, ..*frame }))
}

/// Blended discs submitted front first, a masked sheet through them, and a red square that loses a tie in depth.
pub fn alpha(memory: &Memory<'_>, _: &dyn Executor, view: Viewer<'_>) -> Outcome {
    let mut space = memory.reserve(ARENA_BYTES)?;
    let arena = &mut Arena::new(&mut space);
    let (once, thrice) = (Sheet::square(arena, 1.0)?.source(), Sheet::square(arena, 3.0)?.source());
    let (once, thrice) = (mesh(arena, &once)?, mesh(arena, &thrice)?);
    let mirrored = Sampler { wrap_u: Wrap::Mirror, wrap_v: Wrap::Mirror, ..Sampler::default() };
    let clamped = Sampler { wrap_u: Wrap::Clamp, wrap_v: Wrap::Clamp, ..Sampler::default() };
    let leaves = Standard { texture: Some(chequers(arena, EMBERS, mirrored)?), ..Standard::DEFAULT };
    let glass = Standard { shading: Shading::Unlit, texture: Some(chequers(arena, [[255; 3]; 2], clamped)?), ..leaves };
    let [pink, green, blue] =
        [[255, 80, 200, 200], [60, 255, 90, 200], [70, 130, 255, 230]].map(|color| Standard { color, ..glass });
    let [grey, red] = [[130, 130, 140, 255], [255, 0, 0, 255]].map(|color| Standard { color, ..Standard::DEFAULT });
    let (blended, wall) =
        (State { alpha: Alpha::Blend, ..State::DEFAULT }, placed(2.5, Quat::IDENTITY, [2.0, 0.0, -3.0]));
    let disc =
        |material, place| Draw { mesh: once, material, transform: placed(1.8, Quat::IDENTITY, place), state: blended };
    let draws = [
        disc(&pink, [1.2, 0.3, 1.5]),
        disc(&green, [0.0, 0.6, 0.5]),
        disc(&blue, [0.6, -0.7, -0.5]),
        Draw { transform: wall, ..Draw::new(once, &grey) },
        Draw { transform: wall, ..Draw::new(once, &red) },
        Draw {
            transform: placed(2.3, Quat::from_rotation_y(2.5), [-1.7, 0.0, 0.0]),
            state: State { cull: Cull::None, alpha: Alpha::Mask(0.5), ..State::DEFAULT },
            ..Draw::new(thrice, &leaves)
        },
    ];
    view(&Frame::new(camera(), &draws))
}

/// Spokes that leave the picture and a ring of points, through a solid ring, seen without perspective.
pub fn lines(memory: &Memory<'_>, _: &dyn Executor, view: Viewer<'_>) -> Outcome {
    let mut space = memory.reserve(ARENA_BYTES)?;
    let arena = &mut Arena::new(&mut space);
    let torus = Sheet::torus(arena, [24, 8])?.source();
    let end = |end: usize| (circle((end / 2) as f32 / 20.0) * [0.3, 6.0][end % 2]).extend(0.0).into();
    let ends: [[f32; 3]; 40] = core::array::from_fn(end);
    let spokes = MeshSource { topology: Topology::Lines, positions: &ends, ..MeshSource::default() };
    let points = MeshSource { topology: Topology::Points, indices: &[], normals: &[], ..torus };
    let plain = Standard { color: [90, 150, 220, 255], ..Standard::DEFAULT };
    let bright = Standard { shading: Shading::Unlit, vertex_colors: true, ..Standard::DEFAULT };
    let draws = [
        Draw {
            transform: placed(1.0, Quat::from_rotation_y(0.6), [0.0; 3]),
            ..Draw::new(mesh(arena, &torus)?, &plain)
        },
        Draw::new(mesh(arena, &spokes)?, &bright),
        Draw {
            transform: placed(2.2, Quat::from_rotation_x(0.9), [0.0; 3]),
            state: State { point_size: 3.0, ..State::DEFAULT },
            ..Draw::new(mesh(arena, &points)?, &bright)
        },
    ];
    view(&Frame::new(Camera { lens: Lens::Orthographic { ymag: 2.4, near: 0.5, far: 20.0 }, ..camera() }, &draws))
}

pub fn mosaic(memory: &Memory<'_>, executor: &dyn Executor, view: Viewer<'_>) -> Outcome {
    let mut words = memory.reserve(smalti_mosaic::WORDS)?;
    view_pack(smalti_mosaic::build(&mut words).map_err(Stop::failed)?, Pose::default(), memory, executor, view)
}

pub fn view_pack(
    pack: Pack<'_>,
    pose: Pose,
    memory: &Memory<'_>,
    executor: &dyn Executor,
    view: Viewer<'_>,
) -> Outcome {
    let mut space = memory.reserve(Scene::bytes_needed(&pack))?;
    let mut scene = Scene::new(pack, &mut space).map_err(Stop::failed)?;
    scene.set_pose(pose).map_err(Stop::failed)?;
    let camera = scene.camera(CameraChoice::Default, executor).map_err(Stop::failed)?;
    view(&Frame::new(camera, scene.draws(&camera, WIDTH as f32 / HEIGHT as f32, executor)))
}

pub fn world(memory: &Memory<'_>, executor: &dyn Executor, view: Viewer<'_>) -> Outcome {
    let mut space = memory.reserve(World::COMFORTABLE_BYTES)?;
    let mut world = World::new(&mut space, World::DEFAULT_SEED, executor).map_err(Stop::failed)?;
    let mut walk = Walk::default();
    // Meshed before the edits too, so that the picture shows whether they were noticed.
    world.frame(executor, |_| ());
    (0..WALK_FRAMES).for_each(|_| walk.advance(&mut world));
    world.frame(executor, view)
}
