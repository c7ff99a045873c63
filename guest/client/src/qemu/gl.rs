//! Finds QEMU a display with OpenGL, without which it will not start a VirGL device.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::process::Command;
use std::time::Duration;

use super::{Error, Launch, Process, Qemu};

/// How long an X server, or QEMU with a software OpenGL, may take to start.
const PATIENCE: Duration = Duration::from_secs(60);

/// Starts a guest whose GPU offers VirGL: in a window if one is wanted, else on a render node, else in a private Xvfb.
pub(super) fn start(launch: &Launch<'_>) -> Result<Qemu, Error> {
    match launch.display.as_deref() {
        Some("none") => {}
        Some(chosen) if chosen.contains("gl=") => return start_on(launch, chosen, Vec::new()),
        chosen => return start_on(launch, &format!("{},gl=on", chosen.unwrap_or("default")), Vec::new()),
    }
    if has_render_node()
        && let Ok(qemu) = start_on(launch, "egl-headless", Vec::new())
    {
        return Ok(qemu);
    }
    // Nobody looks at this screen, and a window may be larger than its screen.
    let server = XServer::start((64, 64), &[])?;
    let qemu = start_on(launch, "sdl,gl=on", server.environment())?;
    Ok(Qemu { _x_server: Some(server), ..qemu })
}

fn start_on(launch: &Launch<'_>, display: &str, mut env: Vec<(OsString, OsString)>) -> Result<Qemu, Error> {
    env.extend_from_slice(&launch.env);
    let qemu = Launch { display: Some(display.into()), env, ..launch.clone() }.start_as_given()?;
    match qemu.wait_until_ready(PATIENCE) {
        Err(error @ Error::Ended { .. }) => Err(Error::Unsupported(format!(
            "VirGL needs a QEMU with its OpenGL and virglrenderer modules, and a display that has OpenGL: {error}"
        ))),
        outcome => outcome.map(|()| qemu),
    }
}

fn has_render_node() -> bool {
    let mut nodes = fs::read_dir("/dev/dri").into_iter().flatten().flatten();
    nodes.any(|node| {
        node.file_name().as_encoded_bytes().starts_with(b"renderD")
            && File::options().write(true).open(node.path()).is_ok()
    })
}

/// An Xvfb that only holders of its cookie can reach. It has no name on any disk, and ends when this is dropped.
pub struct XServer {
    _process: Process,
    display: String,
    authority: File,
}

impl XServer {
    /// Starts one with a screen of this width and height, and any further arguments.
    pub fn start((width, height): (u32, u32), more: &[&OsStr]) -> Result<Self, Error> {
        let mut random = [0; 19];
        File::open("/dev/urandom")?.read_exact(&mut random)?;
        let [low, middle, high, cookie @ ..] = random;
        // Far above the numbers that people use: a server that picked for itself could take one of theirs.
        let display = format!(":{}", u32::from_le_bytes([low, middle, high, 1]));

        // One entry, for any address and any display: each field follows its big-endian length.
        let mut authority = tempfile::tempfile()?;
        authority.write_all(&[&b"\xff\xff\0\0\0\0\0\x12MIT-MAGIC-COOKIE-1\0\x10"[..], &cookie].concat())?;

        let mut command = Command::new("Xvfb");
        command.args([&display, "-displayfd", "1", "-auth", &path_of(&authority), "-noreset"]);
        command.args(["-nolisten", "tcp", "-nolisten", "unix", "-screen", "0", &format!("{width}x{height}x24")]);
        command.args(more);
        let process = Process::spawn(command).map_err(|error| match error {
            Error::NotInstalled(_) => {
                Error::Unsupported(format!("VirGL with no window and no GPU needs an X server: {error}"))
            }
            _ => error,
        })?;
        // It prints its number once it listens.
        match process.next_line(PATIENCE)? {
            Some(_) => Ok(Self { _process: process, display, authority }),
            None => Err(process.explain(process.wait(PATIENCE)?)),
        }
    }

    /// What makes a program, while this server lasts, open its windows here.
    pub fn environment(&self) -> Vec<(OsString, OsString)> {
        let (authority, x11) = (path_of(&self.authority), "x11");
        let variables =
            [("DISPLAY", &*self.display), ("XAUTHORITY", &authority), ("SDL_VIDEODRIVER", x11), ("GDK_BACKEND", x11)];
        variables.map(|(name, value)| (name.into(), value.into())).into()
    }
}

/// A name by which this user's other processes can open a nameless file of ours.
fn path_of(file: &File) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd())
}
