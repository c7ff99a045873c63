//! Moving and editing.

use glam::{IVec3, Vec3};
use smalti_world::{Aabb, Block, Controls, Player, Walk, World, cells_between};

use crate::support::{STAGE, fill, memory, staged_world, world};

const FORWARD: Controls = Controls { forward: 1.0, right: 0.0, up: 0.0 };
const UP: Controls = Controls { forward: 0.0, right: 0.0, up: 1.0 };

fn hold(world: &mut World, controls: Controls, seconds: f32, frames_a_second: f32) {
    (0..(seconds * frames_a_second) as u32).for_each(|_| world.step(controls, 1.0 / frames_a_second));
}

fn is_in_a_block(world: &World) -> bool {
    let body = world.player.body();
    let mut near = cells_between(body.min.floor().as_ivec3(), body.max.floor().as_ivec3());
    near.any(|cell| world.grid().is_solid(cell) && body.overlaps(Aabb::of_cell(cell)))
}

#[test]
fn a_jump_clears_one_block_and_not_two_at_any_frame_rate() {
    let mut memory = memory();
    let mut world = staged_world(&mut memory);
    let start = world.player;
    fill(&mut world, STAGE + IVec3::new(-1, 0, -4), STAGE + IVec3::new(1, 0, -2), Block::Stone);
    fill(&mut world, STAGE + IVec3::new(-1, 0, -5), STAGE + IVec3::new(1, 2, -5), Block::Stone);
    for rate in [10.0, 30.0, 240.0] {
        world.player = start;
        hold(&mut world, FORWARD, 1.0, rate);
        assert!((world.player.position - start.position).abs_diff_eq(Vec3::new(0.0, 0.0, -1.2), 0.01));
        hold(&mut world, Controls { up: 1.0, ..FORWARD }, 3.0, rate);
        hold(&mut world, FORWARD, 1.0, rate);
        assert!((world.player.position - start.position).abs_diff_eq(Vec3::new(0.0, 1.0, -4.2), 0.01));
    }
}

#[test]
fn a_flyer_hovers_and_falls_when_flight_ends() {
    let mut memory = memory();
    let mut world = staged_world(&mut memory);
    let floor = world.player.position.y;
    world.player.is_flying = true;
    hold(&mut world, UP, 0.5, 30.0);
    hold(&mut world, Controls::default(), 1.0, 30.0);
    assert!((world.player.position.y - floor - 6.0).abs() < 0.01);
    world.player.is_flying = false;
    hold(&mut world, Controls::default(), 1.0, 30.0);
    let landed = world.player.position;
    assert!((landed.y - floor).abs() < 0.01);
    hold(&mut world, Controls::default(), 1.0, 47.0);
    assert_eq!(world.player.position, landed, "a player at rest must not creep");
}

#[test]
fn no_way_of_moving_ends_inside_a_block() {
    let (mut memory, mut random) = (memory(), fastrand::Rng::with_seed(1));
    let mut world = world(&mut memory);
    for _ in 0..300 {
        let [x, z] = [(); 2].map(|()| random.i32(-2000..2000));
        world.player = Player::at(Vec3::new(x as f32 + 0.5, world.grid().top(x, z) as f32, z as f32 + 0.5));
        for _ in 0..10 {
            let [forward, right, up] = [(); 3].map(|()| f32::from(random.i8(-1..=1)));
            world.player.turn(random.f32() * 3.0, 0.0);
            world.player.is_flying = random.u8(..4) == 0;
            for _ in 0..10 {
                world.step(Controls { forward, right, up }, random.f32() * 0.2);
                assert!(!is_in_a_block(&world), "{:?}", world.player);
            }
        }
    }
}

#[test]
fn blocks_are_placed_and_broken_where_the_player_looks_but_never_in_the_player() {
    let mut memory = memory();
    let mut world = staged_world(&mut memory);
    let (wall, in_front) = (STAGE + IVec3::new(0, 1, -2), STAGE + IVec3::new(0, 1, -1));
    world.set_block(wall, Block::Stone);
    assert!(world.place_block(Block::Gold));
    assert_eq!(world.grid().block(in_front), Block::Gold);
    assert!(!world.place_block(Block::Gold), "the next cell holds the player's head");
    assert!(world.break_block() && world.break_block());
    assert_eq!([wall, in_front].map(|cell| world.grid().block(cell)), [Block::Air; 2]);
    assert!(!world.break_block(), "nothing is within reach");
}

#[test]
fn the_scripted_walk_edits_blocks_and_keeps_going() {
    let (mut memory, mut other_memory) = (memory(), memory());
    let (mut walked, untouched, mut walk) = (world(&mut memory), world(&mut other_memory), Walk::default());
    let start = walked.player.position.as_ivec3();
    for stretch in 0..12 {
        let from = walked.player.position;
        (0..10 * Walk::FRAMES_A_SECOND).for_each(|_| walk.advance(&mut walked));
        assert!(walked.player.position.distance(from) > 8.0, "stuck at {from} in stretch {stretch}");
    }
    let near_start = cells_between(start - 16, start + 16);
    let edits = near_start.map(|cell| (untouched.grid().block(cell), walked.grid().block(cell)));
    let edits: Vec<_> = edits.filter(|(before, after)| before != after).map(|(_, after)| after).collect();
    assert!(edits.contains(&Block::Air) && edits.contains(&Block::Gold), "{edits:?}");
}
