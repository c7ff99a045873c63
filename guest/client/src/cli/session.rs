//! What `render` and `bench` share: their options, and a guest that fits the job at hand.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde_json::{Value, json};
use smalti::{Content, Error, Guest, MachineOptions, Needs, Request};
use smalti_protocol::request::{OpenScene, SetPicture, Source};

use super::time_options::TimeOptions;
use super::view_options::{CameraOptions, PictureOptions};

/// A scene that the guest has without being sent it.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum BuiltIn {
    /// The model that shows when no file is given
    Mosaic,
    /// A voxel world; --time walks through it
    World,
    /// With --connect, the pack in that guest's image or initrd
    Initrd,
}

/// The options of a drawing command.
#[derive(Args)]
pub struct DrawOptions {
    /// Draw a built-in scene and not a file
    #[arg(long, value_enum, value_name = "NAME", conflicts_with = "file")]
    pub scene: Option<BuiltIn>,
    /// What the world is grown from
    #[arg(long, value_name = "N", default_value_t = OpenScene::DEFAULT_SEED, requires = "scene")]
    seed: u32,
    /// Report as one line of JSON for each input
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub picture: PictureOptions,
    #[command(flatten)]
    pub camera: CameraOptions,
    #[command(flatten)]
    pub time: TimeOptions,
    #[command(flatten)]
    machine: MachineOptions,
    /// Use a guest that is serving already, through its Unix socket or a serial device
    #[arg(long, value_name = "PATH", conflicts_with_all = ["machine", "cores", "memory", "accel", "lanes"])]
    connect: Option<PathBuf>,
    /// The speed of that serial device
    #[arg(long, value_name = "N", default_value_t = 115_200, requires = "connect")]
    baud: u32,
}

impl DrawOptions {
    /// Reads `file`, or without one names the built-in scene.
    pub fn content(&self, file: Option<&Path>) -> smalti::Result<Content> {
        let source = match self.scene {
            None | Some(BuiltIn::Mosaic) => Source::Model,
            Some(BuiltIn::World) => Source::World,
            Some(BuiltIn::Initrd) => Source::Initrd,
        };
        file.map_or(Ok(Content::BuiltIn(OpenScene { source, seed: self.seed })), Content::read)
    }

    /// What to call an input in messages.
    pub fn name(&self, file: Option<&Path>) -> String {
        let scene = || self.scene.unwrap_or(BuiltIn::Mosaic).to_possible_value().map(|name| name.get_name().to_owned());
        file.map(|file| file.display().to_string()).or_else(scene).unwrap_or_default()
    }

    /// Prints a result on standard output: `text`, or with `--json` the object.
    pub fn print(&self, text: &str, object: &Value) -> std::io::Result<()> {
        match self.json {
            true => writeln!(std::io::stdout(), "{object}"),
            false => writeln!(std::io::stdout(), "{text}"),
        }
    }
}

/// A guest, started again whenever it has failed or a job needs a larger one.
pub struct Session<'a> {
    options: &'a DrawOptions,
    /// How frames are drawn.
    pub picture: SetPicture,
    guest: Option<Guest>,
}

impl<'a> Session<'a> {
    /// Starts a guest that will do for most scenes, so that it can boot while the first is being read.
    pub fn start(options: &'a DrawOptions) -> anyhow::Result<Self> {
        let mut session = Self { options, picture: options.picture.request(), guest: None };
        if let Err(error) = session.guest(None) {
            return Err(session.diagnose(error.into()));
        }
        Ok(session)
    }

    /// A guest with room for `content`.
    pub fn guest(&mut self, content: Option<&Content>) -> smalti::Result<&mut Guest> {
        let DrawOptions { machine, connect, baud, .. } = self.options;
        let needs = Needs::new(&self.picture, content, machine.core_count());
        let is_fixed = machine.memory.is_some() || connect.is_some();
        if let Some(guest) = self.guest.take().filter(|guest| is_fixed || guest.welcome().memory >= needs.memory) {
            return Ok(self.guest.insert(guest));
        }
        let mut guest = match connect {
            Some(path) => Guest::connect(path, *baud, machine.timeout)?,
            None => Guest::start_for(machine, &needs)?,
        };
        // Frames that are taken first leave the rest of the guest's memory in one piece.
        guest.call(Request::new(&self.picture))?;
        Ok(self.guest.insert(guest))
    }

    /// Lets go of the guest if `error` means that it cannot go on, and adds what the user can do about it.
    pub fn diagnose(&mut self, error: anyhow::Error) -> anyhow::Error {
        match error.downcast_ref() {
            Some(Error::Refused { refusal, .. }) if refusal.reason == smalti_protocol::reply::Reason::OutOfMemory => {
                let setting = if self.options.connect.is_some() { "its RAM" } else { "--memory" };
                return anyhow::anyhow!("{error:#}; raise {setting}, or draw a smaller picture");
            }
            Some(Error::Qemu(_) | Error::Gone(_) | Error::Hung { .. } | Error::Protocol(_)) => self.guest = None,
            _ => {}
        }
        error
    }

    /// The fields that every JSON report has.
    pub fn report(&self, input: &str, checksum: u32) -> Value {
        let text = |name: &[u8]| String::from_utf8_lossy(name).trim_end_matches('\0').to_owned();
        let (welcome, options) = (self.guest.as_ref().map(Guest::welcome), self.options);
        json!({
            "input": input,
            "checksum": format!("{checksum:08x}"),
            "width": self.picture.width,
            "height": self.picture.height,
            "machine": if options.connect.is_some() { "connected".into() } else { options.machine.machine.name() },
            "cores": welcome.map(|welcome| welcome.cores),
            "lanes": welcome.map(|welcome| text(&welcome.lanes)),
            "display": welcome.map(|welcome| text(&welcome.display)),
        })
    }
}
