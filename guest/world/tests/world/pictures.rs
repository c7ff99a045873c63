//! What the player sees.

use glam::{Affine3A, IVec3};
use smalti_render::{Draw, Frame, Serial};
use smalti_world::{Block, Controls, Walk, World};

use crate::support::{STAGE, fill, memory, render, staged_world, world};

const HOLE: u32 = 0xffff_00ff;

/// The pixels that no block covers.
fn holes(world: &mut World, width: u32, height: u32) -> usize {
    world.frame(&Serial, |frame| {
        let is_block = |draw: &Draw| draw.transform == Affine3A::IDENTITY;
        let draws: Vec<_> = frame.draws.iter().copied().filter(is_block).collect();
        let frame = Frame { draws: &draws, background: [255, 0, 255, 255], ..*frame };
        render(&frame, width, height).into_iter().filter(|&pixel| pixel == HOLE).count()
    })
}

#[test]
fn pressing_into_the_walls_and_ceiling_of_a_closed_room_shows_no_hole() {
    let mut memory = memory();
    let mut world = staged_world(&mut memory);
    fill(&mut world, STAGE - 2, STAGE + IVec3::new(2, 2, 2), Block::Marble);
    fill(&mut world, STAGE - IVec3::new(1, 0, 1), STAGE + 1, Block::Air);
    world.player.is_flying = true;
    for turn in 0..24 {
        (0..10).for_each(|_| world.step(Controls { forward: 1.0, right: 0.0, up: 1.0 }, 0.05));
        assert!(world.player.is_against_wall());
        world.player.turn(0.55, [0.0, 0.7, 0.9, -1.6][turn % 4]);
        // A block seen from inside has no faces, so any cut at the near plane lets the background through.
        assert_eq!(holes(&mut world, 160, 90) + holes(&mut world, 240, 40), 0, "{:?}", world.player);
    }
}

#[test]
fn the_ground_has_no_cracks_along_the_walk() {
    let (mut memory, mut walk) = (memory(), Walk::default());
    let mut world = world(&mut memory);
    for _ in 0..8 {
        (0..60).for_each(|_| walk.advance(&mut world));
        let player = world.player;
        world.player.position.y = 48.0;
        world.player.pitch = -1.5;
        assert_eq!(holes(&mut world, 640, 400), 0, "{:?}", world.player);
        world.player = player;
    }
}
