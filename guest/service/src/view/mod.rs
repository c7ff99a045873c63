//! The viewer: what the guest does when it is asked for nothing else.

mod cursor;
mod damage;
mod first_person;
mod input;
mod meter;
mod orbit;
mod overlay;
mod panels;
mod subject;
mod terminal;
#[cfg(test)]
mod tests;
mod viewer;

use embedded_graphics::geometry::Size;
use smalti_drivers::input::{Event, Input as InputDevice};
use smalti_protocol::pack;
use smalti_protocol::request::Renderer;
use smalti_render::{MAX_PICTURE_SIZE, Shading};
use smalti_scene::Scene;
use smalti_world::World;
use virtio_drivers::transport::DeviceType;

use self::first_person::FirstPerson;
use self::orbit::Orbit;
use self::subject::Subject;
use self::viewer::Viewer;
use crate::canvas::{Canvas, CanvasError};
use crate::display::DisplayError;
use crate::{Context, Devices, Machine, OutOfMemory, Platform};

const MOST_INPUT_DEVICES: usize = 4;
/// The size of the picture where neither the arguments nor the display give one.
const DEFAULT_SIZE: Size = Size::new(1280, 720);
/// What the world leaves for the renderer's working space, beyond the frames.
const WORKSPACE_BYTES: usize = 8 << 20;

/// Why the viewer stopped.
#[derive(Debug, thiserror::Error)]
pub enum ViewError {
    /// A kernel argument has a value that makes no sense.
    #[error("the kernel argument {0}")]
    Argument(&'static str),
    /// The initrd is not a valid pack.
    #[error("the scene cannot be opened: {0}")]
    Pack(#[from] pack::Error),
    /// The pack cannot be posed or drawn.
    #[error(transparent)]
    Scene(#[from] smalti_scene::Error),
    /// The world does not fit.
    #[error(transparent)]
    World(#[from] smalti_world::TooLittleMemory),
    /// The scene does not fit.
    #[error(transparent)]
    Memory(#[from] OutOfMemory),
    /// A frame could not be drawn.
    #[error(transparent)]
    Canvas(#[from] CanvasError),
    /// A frame could not be shown.
    #[error(transparent)]
    Display(#[from] DisplayError),
}

/// Shows a scene until the user quits.
pub fn run<P: Platform>(platform: &P, context: Context<'_>) -> Result<(), ViewError> {
    let leave_out = |error| platform.print(format_args!("smalti: an input device is left out: {error}\n"));
    let transports = (0..MOST_INPUT_DEVICES).map_while(|index| platform.open_virtio(DeviceType::Input, index));
    let mut devices: heapless::Vec<_, MOST_INPUT_DEVICES> = transports
        .filter_map(|transport| InputDevice::new(Devices(platform), transport).map_err(leave_out).ok())
        .collect();

    let mut next_event = || {
        let mut event = None;
        devices
            .retain_mut(|device| event.is_some() || device.poll().map(|next| event = next).map_err(leave_out).is_ok());
        event
    };
    show(platform, context, &mut next_event)
}

fn show(
    machine: &dyn Machine,
    context: Context<'_>,
    events: &mut dyn FnMut() -> Option<Event>,
) -> Result<(), ViewError> {
    let Context { arguments, memory, mut screen, initrd, backend } = context;
    let fixed_size = arguments.value("size").map(parse_size).transpose()?;
    let size = fixed_size.or(screen.display().preferred_size()).unwrap_or(DEFAULT_SIZE);
    let frames_bytes = 4 * size.width as usize * size.height as usize * screen.display().frame_count();
    let world_bytes = memory.free_bytes().saturating_sub(frames_bytes + WORKSPACE_BYTES).min(World::RECOMMENDED_BYTES);
    let name = match arguments.value("scene") {
        Some(name @ ("world" | "mosaic")) => name,
        Some(_) => return Err(ViewError::Argument("scene= must be world or mosaic")),
        None if !initrd.is_empty() => "model",
        None if world_bytes >= World::COMFORTABLE_BYTES => "world",
        None => "mosaic",
    };

    let (mut words, mut bytes);
    let subject = if name == "world" {
        let seed = arguments.value("seed").map_or(Ok(World::DEFAULT_SEED), str::parse);
        let seed = seed.map_err(|_| ViewError::Argument("seed= must be a number from 0 to 4294967295"))?;
        bytes = memory.reserve(world_bytes.max(World::COMFORTABLE_BYTES))?;
        Subject::World(FirstPerson::new(World::new(&mut bytes, seed, machine.executor())?))
    } else {
        let pack = if name == "mosaic" {
            words = memory.reserve(smalti_mosaic::WORDS)?;
            smalti_mosaic::build(&mut words)?
        } else {
            crate::boot::open_initrd(initrd)?
        };
        bytes = memory.reserve(Scene::bytes_needed(&pack))?;
        let mut scene = Scene::new(pack, &mut bytes)?;
        scene.set_shading(match arguments.value("shading") {
            Some("unlit") => Shading::Unlit,
            Some("gouraud") | None => Shading::Gouraud,
            Some("phong") => Shading::Phong,
            Some(_) => return Err(ViewError::Argument("shading= must be unlit, gouraud or phong")),
        });
        Subject::Model(Orbit::new(scene))
    };
    let mut canvas = Canvas::new(screen, memory, backend);
    choose_renderer(machine, &mut canvas, arguments.value("backend"))?;
    Viewer::new(machine, canvas, subject, name, fixed_size).run(events)
}

fn choose_renderer(machine: &dyn Machine, canvas: &mut Canvas<'_>, name: Option<&str>) -> Result<(), ViewError> {
    match name {
        Some("software") | None => {}
        Some("virgl") => canvas.set_renderer(Renderer::Virgl)?,
        Some("prefer-virgl") => {
            if let Err(error) = canvas.set_renderer(Renderer::Virgl) {
                machine.print(format_args!("smalti: drawing in software: {error}\n"));
            }
        }
        Some(_) => return Err(ViewError::Argument("backend= must be software, virgl or prefer-virgl")),
    }
    Ok(())
}

fn parse_size(text: &str) -> Result<Size, ViewError> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=MAX_PICTURE_SIZE).contains(side));
    let size = text.split_once('x').and_then(|(width, height)| Some(Size::new(side(width)?, side(height)?)));
    size.ok_or(ViewError::Argument("size= must be a width and a height, such as 1280x720"))
}
