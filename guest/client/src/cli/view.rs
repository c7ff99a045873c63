//! `smalti view`.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use anyhow::Context;
use clap::Args;
use rustix::termios::{self, LocalModes, OptionalActions, Termios};
use smalti::qemu::{self, Gpu, Launch, Qemu};
use smalti::{Content, MachineOptions, Needs};
use smalti_boards::READY_PREFIX;
use smalti_protocol::request::SetPicture;

use super::view_options::{Backend, parse_size};

const EXAMPLES: &str = "Examples:
  smalti view                        walk in the voxel world
  smalti view Fox.glb                orbit a model while it plays its animation
  smalti view --machine sifive-u     a board with no display, in this terminal";

const WINDOW: &str = if cfg!(target_os = "macos") { "cocoa" } else { "sdl" };
const SDL_DRIVER: &str = "SDL_VIDEODRIVER";
/// How long the guest may take to start.
const PATIENCE: Duration = Duration::from_secs(30);
/// How long a typed key may wait to be sent.
const KEY_DELAY: Duration = Duration::from_millis(20);
const CONTROL_C: u8 = 3;

/// Open a window on a model, or on the voxel world
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct View {
    /// A model or a pack
    file: Option<PathBuf>,
    /// A built-in scene
    #[arg(long, value_name = "NAME", default_value = "world", value_parser = ["world", "mosaic"], conflicts_with = "file")]
    scene: String,
    /// The world's seed
    #[arg(long, value_name = "N", conflicts_with = "file")]
    seed: Option<u32>,
    /// The window's first size in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = parse_size)]
    size: (u32, u32),
    /// How light falls on a model
    #[arg(long, default_value = "gouraud", value_parser = ["unlit", "gouraud", "phong"])]
    shading: String,
    /// What draws
    #[arg(long, value_enum, default_value = "software")]
    backend: Backend,
    /// QEMU's -display, such as gtk; or `terminal` for previews here [default: a window if there can be one]
    #[arg(long, value_name = "KIND")]
    display: Option<String>,
    #[command(flatten)]
    machine: MachineOptions,
}

impl View {
    /// Shows the scene until the user quits or closes the window.
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let board =
            self.machine.machine.board().context("the viewer needs a guest: choose a --machine other than host")?;
        let content = self.file.as_ref().map(Content::read).transpose()?;
        content.iter().flat_map(Content::warnings).for_each(|warning| eprintln!("smalti: warning: {warning}"));
        let pack = content.as_ref().and_then(Content::pack);
        let initrd: &[u8] = pack.as_ref().map_or(&[], |pack| bytemuck::cast_slice(pack.words()));

        let can_show = board.emulation.as_ref().is_some_and(|emulation| emulation.virtio.is_some());
        let window = self.window().filter(|_| can_show);
        let gl = self.backend == Backend::Virgl;
        anyhow::ensure!(!gl || window.is_some(), "VirGL needs a window, and a machine with a virtio-gpu device");
        let (width, height) = self.size;
        let picture = SetPicture { width, height, ..SetPicture::default() };
        let needs = Needs::new(&picture, content.as_ref(), self.machine.core_count());
        let launch = Launch {
            initrd,
            gpu: window.is_some().then(|| Gpu { size: self.size, max_hostmem: 1 << 30, gl, ..Gpu::default() }),
            display: Some(window.unwrap_or("none").into()),
            // Left to itself, SDL falls back to a window that nobody can see.
            env: Vec::from_iter(env::var_os(SDL_DRIVER).is_none().then(|| (SDL_DRIVER.into(), "x11,wayland".into()))),
            // A mouse is captured and turns the player's head; a tablet leaves the pointer free.
            input: &["keyboard", if pack.is_none() && self.scene == "world" { "mouse" } else { "tablet" }],
            ..needs.guest(&self.machine, &self.arguments(window.is_some()))?
        };
        let qemu = launch.start()?;
        qemu.wait_until_ready(PATIENCE)?;
        attend(&qemu, window.is_none())?;
        Ok(qemu.wait(PATIENCE)?.into())
    }

    /// The QEMU display to open, if any.
    fn window(&self) -> Option<&str> {
        let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
        match self.display.as_deref() {
            Some("terminal") => None,
            None if cfg!(target_os = "linux") && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") => {
                eprintln!("smalti: neither DISPLAY nor WAYLAND_DISPLAY is set, so previews come to this terminal");
                None
            }
            display => Some(display.unwrap_or(WINDOW)),
        }
    }

    fn arguments(&self, has_window: bool) -> String {
        let mut arguments = vec!["view".to_owned(), format!("shading={}", self.shading)];
        arguments.extend(self.file.is_none().then(|| format!("scene={}", self.scene)));
        arguments.extend((self.backend == Backend::Virgl).then(|| "backend=virgl".into()));
        arguments.extend(self.seed.map(|seed| format!("seed={seed}")));
        arguments.extend((!has_window).then(|| format!("size={}x{}", self.size.0, self.size.1)));
        arguments.join(" ")
    }
}

/// Copies what the guest prints, and if asked sends it what is typed, until it ends.
fn attend(qemu: &Qemu, sends_keys: bool) -> anyhow::Result<()> {
    let (sender, keys) = mpsc::channel();
    let _terminal = sends_keys.then(|| {
        thread::spawn(move || io::stdin().lock().bytes().map_while(Result::ok).try_for_each(|key| sender.send(key)));
        KeyByKey::begin()
    });
    let mut is_past_firmware = false;
    loop {
        for key in keys.try_iter() {
            qemu.send(&[key])?;
            if key == CONTROL_C {
                return Ok(());
            }
        }
        match qemu.next_line(KEY_DELAY) {
            Ok(Some(line)) if line.starts_with(smalti_boards::FATAL_PREFIX) => return Ok(()),
            Ok(Some(line)) if is_past_firmware => writeln!(io::stdout(), "{line}")?,
            Ok(Some(line)) => is_past_firmware = line.contains(READY_PREFIX),
            Ok(None) => return Ok(()),
            Err(qemu::Error::Timeout(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }
}

/// While this lives, a terminal on standard input passes each key on at once and does not echo it.
struct KeyByKey(Termios);

impl KeyByKey {
    fn begin() -> Option<Self> {
        let before = termios::tcgetattr(io::stdin()).ok()?;
        let mut modes = before.clone();
        modes.local_modes -= LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG;
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &modes).ok().map(|()| Self(before))
    }
}

impl Drop for KeyByKey {
    fn drop(&mut self) {
        // This fails only if the terminal has gone.
        _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.0);
    }
}
