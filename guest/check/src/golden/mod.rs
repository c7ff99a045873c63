//! Scenes whose pictures are the same, to the bit, on every machine.

mod shader;
mod shapes;
mod skin;
mod stages;

use smalti_render::{Backend, Executor, Frame, Serial, Surface, Workspace};
use smalti_service::{Block, Memory};

pub(crate) use self::stages::still_life;
use crate::Suite;
use crate::outcome::{Outcome, Stop, Text};

/// The width of a golden picture. Like the height, it splits a tile.
pub const WIDTH: u32 = 228;
/// The height of a golden picture.
pub const HEIGHT: u32 = 139;
pub(crate) const PIXELS: usize = (WIDTH * HEIGHT) as usize;

/// Lines of a scene's name and its checksum, as `ci/renew-goldens` writes them.
const CHECKSUMS: &str = include_str!("checksums.txt");
/// Enough for any of the scenes in one pass, on any number of cores.
const WORKSPACE_BYTES: usize = 24 << 20;

/// Takes the frame of a scene that exists only for the length of the call.
pub(crate) type Viewer<'a> = &'a mut dyn FnMut(&Frame<'_>) -> Outcome;

/// A golden scene.
pub struct Golden {
    /// Its name.
    pub name: &'static str,
    build: fn(&Memory<'_>, &dyn Executor, Viewer<'_>) -> Outcome,
}

/// All of them.
pub static SCENES: [Golden; 8] = [
    Golden { name: "shadings", build: stages::shadings },
    Golden { name: "alpha", build: stages::alpha },
    Golden { name: "lines", build: stages::lines },
    Golden { name: "four-samples", build: stages::four_samples },
    Golden { name: "shader", build: shader::toon },
    Golden { name: "skin", build: skin::pose },
    Golden { name: "mosaic", build: stages::mosaic },
    Golden { name: "world", build: stages::world },
];

impl Golden {
    /// The scene of this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        SCENES.iter().find(|scene| scene.name == name)
    }

    /// Draws the scene on one core, as rows of red, green and blue bytes, or says why it cannot.
    pub fn picture<'m>(&self, memory: &'m Memory<'m>) -> Result<Block<'m, u8>, Text> {
        let draw = || {
            let (mut pixels, mut rgb) = (memory.reserve(PIXELS)?, memory.list(3 * PIXELS)?);
            self.draw(memory, &Serial, &mut pixels)?;
            rgb.extend(pixels.iter().flat_map(|pixel| pixel.to_be_bytes().into_iter().skip(1)));
            Ok(rgb)
        };
        draw().map_err(Stop::reason)
    }

    /// Draws with one lane, and returns the checksum.
    pub(crate) fn draw(&self, memory: &Memory<'_>, executor: &dyn Executor, pixels: &mut [u32]) -> Outcome<u32> {
        let mut checksum = 0;
        (self.build)(memory, executor, &mut |frame| {
            checksum = render(frame, &mut workspace_memory(memory)?, Backend::SCALAR, executor, pixels, WIDTH)?;
            Ok(())
        })?;
        Ok(checksum)
    }

    fn checksum(&self) -> Outcome<u32> {
        let digits = CHECKSUMS.lines().find_map(|line| line.strip_prefix(self.name)?.strip_prefix(' '));
        digits
            .and_then(|digits| u32::from_str_radix(digits, 16).ok())
            .ok_or(Stop::failed("there is no golden checksum"))
    }

    fn check(&self, memory: &Memory<'_>, executor: &dyn Executor) -> Outcome {
        let (golden, mut pixels) = (self.checksum()?, memory.reserve(PIXELS)?);
        (self.build)(memory, executor, &mut |frame| {
            let mut space = workspace_memory(memory)?;
            Backend::available().try_for_each(|backend| {
                pixels.fill(0);
                let (found, lanes) =
                    (render(frame, &mut space, backend, executor, &mut pixels, WIDTH)?, backend.name());
                require!(found == golden, "with {lanes} lanes the checksum is {found:08x}, not {golden:08x}");
                Ok(())
            })
        })
    }
}

pub(crate) fn check(suite: &Suite<'_>) {
    let mut is_first = true;
    for scene in &SCENES {
        for (cores, executor) in [("one-core", &Serial as &dyn Executor), ("all-cores", suite.machine.executor())] {
            let name = heapless::format!(40; "frame/{}/{cores}", scene.name).expect("names are short");
            suite.case(&name, "", &mut || {
                if core::mem::take(&mut is_first) {
                    Backend::available().for_each(|backend| suite.observe(format_args!("lanes: {}", backend.name())));
                }
                scene.check(suite.memory, executor)
            });
        }
    }
}

/// Less than [`WORKSPACE_BYTES`] costs time, never a pixel.
pub(crate) fn workspace_memory<'m>(memory: &'m Memory<'_>) -> Outcome<Block<'m, u8>> {
    Ok(memory.reserve_up_to(WORKSPACE_BYTES / 8, WORKSPACE_BYTES)?)
}

/// Fills `pixels`, in rows of `width`, and returns their checksum.
pub(crate) fn render(
    frame: &Frame<'_>,
    space: &mut [u8],
    backend: Backend,
    executor: &dyn Executor,
    pixels: &mut [u32],
    width: u32,
) -> Outcome<u32> {
    let height = pixels.len() as u32 / width;
    let mut surface = Surface::new(pixels, width, height, width)?;
    Workspace::new(space, backend).render(frame, executor, &mut surface)?;
    Ok(surface.checksum())
}
