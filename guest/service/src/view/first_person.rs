//! The world, seen and steered through the player's eyes.

use smalti_world::{Block, Controls, Player, World};

use super::input::{Input, Key};

const RADIANS_A_PIXEL: f32 = 0.003;
const RADIANS_A_SECOND: f32 = 1.8;

pub const HELP: [&str; 2] = [
    "WASD walk   mouse or arrows look   space jump   F fly   C sink   R back to the start",
    "click or Q break   right click or E place   1-9 or wheel choose a block",
];

/// The world and what the player holds.
pub struct FirstPerson<'m> {
    pub world: World<'m>,
    start: Player,
    choice: usize,
}

impl<'m> FirstPerson<'m> {
    pub fn new(world: World<'m>) -> Self {
        Self { start: world.player, world, choice: 0 }
    }

    /// The name of the block that would be placed.
    pub fn block_name(&self) -> &'static str {
        Block::PALETTE[self.choice].1
    }

    /// Plays `seconds` of the world, and says whether the picture has changed.
    pub fn update(&mut self, input: &Input, seconds: f32) -> bool {
        let (before, gestures) = (self.world.player, &input.gestures);
        let look = if input.is_pointing { gestures.left_drag } else { gestures.mouse }.as_vec2() * RADIANS_A_PIXEL;
        let turn = |negative, positive| input.axis(negative, positive) * RADIANS_A_SECOND * seconds;
        self.world.player.turn(turn(Key::Right, Key::Left) - look.x, turn(Key::Down, Key::Up) - look.y);

        self.choice = (self.choice as i32 - gestures.wheel).rem_euclid(Block::PALETTE.len() as i32) as usize;
        let mut is_edited = false;
        for key in &gestures.presses {
            match *key {
                Key::Break => is_edited |= self.world.break_block(),
                Key::Place => is_edited |= self.world.place_block(Block::PALETTE[self.choice].0),
                Key::Digit(digit) => self.choice = digit.into(),
                Key::Fly => self.world.player.is_flying ^= true,
                Key::Reset => {
                    // Something may have been built where the player started.
                    let cell = self.start.position.floor().as_ivec3();
                    self.world.player = self.start;
                    self.world.player.position.y += (self.world.grid().top(cell.x, cell.z) - cell.y) as f32;
                }
                _ => {}
            }
        }

        let controls = Controls {
            forward: input.axis(Key::Back, Key::Forward),
            right: input.axis(Key::StepLeft, Key::StepRight),
            up: input.axis(Key::Sink, Key::Jump),
        };
        self.world.step(controls, seconds);
        let view = |player: Player| (player.position, player.yaw, player.pitch);
        is_edited || view(before) != view(self.world.player)
    }
}
