//! One picture, whatever the cores, the lanes, the memory and the state of the job queue.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use smalti_jobs::{CAPACITY, Queue, ThreadPool, Threads};
use smalti_render::*;

use crate::scenes::{self, Object};
use crate::support::*;

const SIZE: [u32; 2] = [201, 139];

fn objects(seed: u64) -> Vec<Object> {
    scenes::jumble(seed, 9, 150, &[Alpha::Opaque, Alpha::Mask(0.4), Alpha::Blend], &[Filter::Linear, Filter::Nearest])
}

/// Blended, masked and clipped triangles, each also drawn again in another colour at the same depth, lines and points.
fn draws(objects: &[Object]) -> Vec<Draw<'_>> {
    let mut draws = scenes::draws(objects);
    let again = draws.iter().step_by(2).map(|draw| Draw { material: &UNLIT, ..*draw }).collect::<Vec<_>>();
    let strokes = [Topology::Lines, Topology::Points].map(|topology| Draw {
        mesh: mesh(MeshSource { topology, positions: &objects[0].positions, ..Default::default() }),
        ..draws[0]
    });
    draws.extend(again.into_iter().chain(strokes));
    draws
}

#[test]
fn colour_and_depth_are_the_same_over_runs_core_counts_and_back_ends() {
    let (objects, pool) = (objects(1), ThreadPool::new(4).unwrap());
    let draws = draws(&objects);
    let frame = Frame::new(perspective(0.3, Some(9.0)), &draws);
    for depth in [false, true] {
        let expected = Rig { depth, ..ROOMY }.draw(&frame, SIZE);
        assert_eq!(expected.stats.passes, 1);
        assert!(expected.count(expected.at(0, 0)) < expected.pixels.len() / 2);
        for (backend, workers) in
            Backend::available().flat_map(|backend| [1, 2, 2, 5, 64].map(|workers| (backend, workers)))
        {
            let picture = Rig { backend, cores: &Jobs(pool.queue(), workers), depth, ..ROOMY }.draw(&frame, SIZE);
            assert!(picture.pixels == expected.pixels, "{backend} on {workers} cores, depth: {depth}");
        }
    }
}

#[test]
fn overflowing_bins_cost_passes_and_never_a_pixel() {
    let pool = ThreadPool::new(3).unwrap();
    for (seed, samples, backend) in [
        (2, Samples::One, Backend::SCALAR),
        (3, Samples::One, Backend::widest()),
        (4, Samples::Four, Backend::widest()),
    ] {
        let objects = objects(seed);
        let draws = draws(&objects);
        let frame = Frame { samples, ..Frame::new(perspective(0.3, Some(9.0)), &draws) };
        let least = Workspace::minimum_bytes(backend, samples, draws.len());
        let expected = ROOMY.draw(&frame, SIZE);
        for (bytes, workers) in [(least, 1), (least, 3), (least + 100_000, 2), (500_000, 3)] {
            let picture = Rig { backend, cores: &Jobs(pool.queue(), workers), bytes, depth: false }.draw(&frame, SIZE);
            assert!(picture.pixels == expected.pixels, "seed {seed} in {bytes} bytes on {workers} cores");
            assert!(picture.stats.passes > 1, "seed {seed} fitted in {bytes} bytes");
        }
    }
}

#[test]
fn a_frame_that_overflows_with_room_to_keep_its_tiles_takes_few_passes() {
    let objects = scenes::jumble(5, 40, 400, &[Alpha::Opaque, Alpha::Blend], &[Filter::Linear]);
    let (draws, pool) = (scenes::draws(&objects), ThreadPool::new(2).unwrap());
    let frame = Frame::new(perspective(0.3, None), &draws);
    let picture = Rig { backend: Backend::widest(), cores: &Jobs(pool.queue(), 2), bytes: 1 << 20, depth: false }
        .draw(&frame, [128, 64]);
    assert!((2..12).contains(&picture.stats.passes), "{} passes", picture.stats.passes);
    assert!(picture.pixels == Rig { backend: Backend::widest(), ..ROOMY }.draw(&frame, [128, 64]).pixels);
}

#[test]
fn a_frame_is_whole_with_the_queue_full_or_half_full_of_other_jobs() {
    let objects = objects(6);
    let draws = draws(&objects);
    let frame = Frame::new(perspective(0.3, None), &draws);
    let expected = ROOMY.draw(&frame, SIZE);
    for others in [CAPACITY, CAPACITY / 2] {
        let (queue, finished): (Queue<Threads>, _) = (Queue::new(Threads), AtomicUsize::new(0));
        let other_job = |_| _ = finished.fetch_add(1, Relaxed);
        queue.scope(|scope| {
            (0..others).for_each(|index| scope.try_submit(&other_job, index).unwrap());
            assert!(Rig { cores: &Jobs(&queue, 4), ..ROOMY }.draw(&frame, SIZE).pixels == expected.pixels);
        });
        assert_eq!(finished.into_inner(), others);
    }
}

#[test]
fn two_frames_can_be_drawn_at_once_on_the_same_cores() {
    let (objects, pool) = ([objects(7), objects(8)], ThreadPool::new(3).unwrap());
    std::thread::scope(|threads| {
        for objects in &objects {
            threads.spawn(|| {
                let draws = draws(objects);
                let frame = Frame::new(perspective(0.3, None), &draws);
                assert!(
                    Rig { cores: &Jobs(pool.queue(), 3), ..ROOMY }.draw(&frame, SIZE).pixels
                        == ROOMY.draw(&frame, SIZE).pixels
                );
            });
        }
    });
}
