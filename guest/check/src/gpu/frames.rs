//! Rendered frames, presented as the service presents them.

use smalti_drivers::Kernel;
use smalti_drivers::gpu::Rect;
use smalti_render::glam::Affine3A;
use smalti_render::{Backend, Camera, Executor, Frame, Serial};

use super::pixels::ask;
use super::rig::Rig;
use crate::golden::{self, Golden, HEIGHT, PIXELS, WIDTH};
use crate::outcome::Outcome;
use crate::{Prompt, Source};

/// Six tiles, most of them slivers: the soak is about the cores' meetings, not their work.
const SOAK: Rect = Rect::sized(132, 68);
/// Odd, so that each of the two frames holds another view than it did last time.
const VIEWS: usize = 7;
const PROGRESS_NS: u64 = 20_000_000_000;

pub fn check<K: Kernel>(rig: &mut Rig<'_, K>) {
    rig.case("pixels/rendered-frame", "5.7.6.2", rendered_frame);
    rig.case("long/soak", "5.7.6.2", soak);
}

/// Lends two frames to the scanout for the length of `body`.
fn with_frames<K: Kernel>(
    rig: &mut Rig<'_, K>,
    size: Rect,
    body: impl FnOnce(&mut Rig<'_, K>, &mut [u32]) -> Outcome,
) -> Outcome {
    let mut frames = rig.suite.memory.filled(2 * (size.width * size.height) as usize, 0)?;
    rig.scanout.attach(size.width, size.height, &frames)?;
    let outcome = body(rig, &mut frames);
    outcome.and(rig.scanout.switch_off().map_err(Into::into)).inspect(|()| rig.settle())
}

fn rendered_frame<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let whole = Rect::sized(WIDTH, HEIGHT);
    with_frames(rig, whole, |rig, frames| {
        for (index, (frame, name)) in frames.chunks_mut(PIXELS).zip(["alpha", "shadings"]).enumerate() {
            let scene = Golden::named(name).expect("these are golden scenes");
            let checksum = scene.draw(rig.suite.memory, rig.suite.machine.executor(), frame)?;
            rig.scanout.present(index, whole)?;
            rig.scanout.finish()?;
            let is_shown = ask(rig.suite, Prompt { scanout: 0, checksum, source: Source::Scene(name) })?;
            require!(is_shown, "the screen does not show frame {index}");
        }
        Ok(())
    })
}

/// Draws on all cores while the frame before is presented, and compares each with what one core drew at the start.
fn soak<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let (suite, pixels) = (rig.suite, (SOAK.width * SOAK.height) as usize);
    let (machine, total, resets) = (suite.machine, suite.options.frames.get() as usize, rig.gpu().resets());
    with_frames(rig, SOAK, |rig, frames| {
        golden::still_life(suite.memory, [12, 6], &mut |frame| {
            let mut space = golden::workspace_memory(suite.memory)?;
            let mut draw = |number: usize, executor: &dyn Executor| {
                let to_world = Affine3A::from_rotation_y((number % VIEWS) as f32) * frame.camera.to_world;
                let frame = Frame { camera: Camera { to_world, ..frame.camera }, ..*frame };
                let back = &mut frames[number % 2 * pixels..][..pixels];
                golden::render(&frame, &mut space, Backend::SCALAR, executor, back, SOAK.width)
            };
            let mut expected = [0; VIEWS];
            for (view, checksum) in expected.iter_mut().enumerate() {
                *checksum = draw(view, &Serial)?;
            }
            let mut progress_ns = machine.now_ns() + PROGRESS_NS;
            for number in 0..total {
                let (found, expected) = (draw(number, machine.executor())?, expected[number % VIEWS]);
                require!(found == expected, "frame {number} has the checksum {found:08x}, not {expected:08x}");
                rig.scanout.present(number % 2, SOAK)?;
                if machine.now_ns() > progress_ns {
                    suite.say(format_args!("# {number} frames"));
                    progress_ns = machine.now_ns() + PROGRESS_NS;
                }
            }
            Ok(())
        })
    })?;
    require!(rig.gpu().resets() == resets, "the device had to be reset");
    suite.observe(format_args!("{total} frames on {} cores, every checksum right", machine.executor().workers()));
    Ok(())
}
