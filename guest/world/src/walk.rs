//! A scripted walk with edits, the same on every machine: for benchmarks and golden checksums.

use crate::{Block, Controls, World};

/// What happens during one leg of the walk.
#[derive(Clone, Copy)]
enum Action {
    Walk,
    Break,
    Place(Block),
}

/// Legs as frames, radians turned left over the leg, the pitch to reach, and the action. The list repeats.
const LEGS: [(u32, f32, f32, Action); 9] = [
    (30, 0.5, -0.1, Action::Walk),
    (15, 0.2, -0.7, Action::Break),
    (15, 0.7, -0.6, Action::Place(Block::Gold)),
    (30, -0.5, -0.1, Action::Walk),
    (150, -0.5, -0.05, Action::Walk),
    (150, 0.6, -0.05, Action::Walk),
    (15, 0.7, -0.5, Action::Place(Block::Lapis)),
    (160, 0.2, 0.0, Action::Walk),
    (160, -1.2, -0.1, Action::Walk),
];
/// Frames between two edits.
const EDIT_INTERVAL: u32 = 5;
/// After this many frames of jumping at a wall, the walker turns away.
const PATIENCE: u32 = 8;

/// How far the script has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Walk {
    leg: usize,
    frame: u32,
    frames_at_wall: u32,
}

impl Walk {
    /// Calls of [`advance`](Self::advance) that make one second.
    pub const FRAMES_A_SECOND: u32 = 30;

    /// Plays one frame of the script.
    pub fn advance(&mut self, world: &mut World) {
        let (frames, turn, pitch, action) = LEGS[self.leg];
        let player = &mut world.player;
        player.turn(turn / frames as f32, (pitch - player.pitch) / 8.0);
        self.frames_at_wall = if player.is_against_wall() { self.frames_at_wall + 1 } else { 0 };

        let mut controls = Controls::default();
        let is_time_to_edit = self.frame % EDIT_INTERVAL == EDIT_INTERVAL - 1;
        match action {
            Action::Walk => {
                let is_in_water = world.grid().block(world.player.position.floor().as_ivec3()) == Block::Water;
                controls.forward = 1.0;
                controls.up = f32::from(self.frames_at_wall > 0 || is_in_water);
                if self.frames_at_wall > PATIENCE {
                    world.player.turn(-0.08, 0.0);
                }
            }
            Action::Break if is_time_to_edit => _ = world.break_block(),
            Action::Place(block) if is_time_to_edit => _ = world.place_block(block),
            Action::Break | Action::Place(_) => {}
        }
        world.step(controls, 1.0 / Self::FRAMES_A_SECOND as f32);

        self.frame += 1;
        if self.frame == frames {
            (self.leg, self.frame) = ((self.leg + 1) % LEGS.len(), 0);
        }
    }
}
