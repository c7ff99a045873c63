//! The two kinds of thing that the viewer shows.

use core::fmt;

use smalti_render::{Executor, Frame};

use super::first_person::{self, FirstPerson};
use super::input::Input;
use super::orbit::{self, Orbit};

/// What is on show.
#[expect(clippy::large_enum_variant, reason = "there is one, and no heap to put it in")]
pub enum Subject<'m> {
    Model(Orbit<'m>),
    World(FirstPerson<'m>),
}

impl Subject<'_> {
    /// Plays `seconds`, and says whether the picture has changed.
    pub fn update(&mut self, input: &Input, seconds: f32) -> bool {
        match self {
            Self::Model(orbit) => orbit.update(input, seconds),
            Self::World(player) => player.update(input, seconds),
        }
    }

    /// Lends the current frame to `draw`, with a number for [`Canvas::follow_mesh_layout`](crate::Canvas::follow_mesh_layout).
    pub fn frame<R>(
        &mut self,
        aspect: f32,
        executor: &dyn Executor,
        draw: impl FnOnce(&Frame, u64) -> R,
    ) -> Result<R, smalti_scene::Error> {
        match self {
            Self::Model(orbit) => orbit.frame(aspect, executor, |frame| draw(frame, 0)),
            Self::World(player) => {
                Ok(player.world.frame_with_stats(executor, |frame, stats| draw(frame, stats.compactions)))
            }
        }
    }

    pub fn is_first_person(&self) -> bool {
        matches!(self, Self::World(_))
    }

    /// Its keys, as lines of text.
    pub fn help(&self) -> &'static [&'static str] {
        if self.is_first_person() { &first_person::HELP } else { &orbit::HELP }
    }
}

/// One line on where things stand.
impl fmt::Display for Subject<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Model(orbit) => match orbit.pose().animation {
                Some(index) => write!(out, "animation {}", index + 1),
                None => out.write_str("no animation"),
            },
            Self::World(first_person) => {
                let player = first_person.world.player;
                let [x, y, z] =
                    player.position.floor().as_ivec3().to_array().map(|at| at.rem_euclid(smalti_world::WIDTH));
                let verb = if player.is_flying { "flying" } else { "walking" };
                write!(out, "{verb} at {x} {y} {z} with {}", first_person.block_name())
            }
        }
    }
}
