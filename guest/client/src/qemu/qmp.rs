//! A small client for QEMU's monitor protocol.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use serde_json::{Value, json};

use super::Error;

const PATIENCE: Duration = Duration::from_secs(60);

/// A connection to QEMU's monitor.
pub struct Qmp {
    socket: BufReader<UnixStream>,
    is_greeted: bool,
}

/// What is on a screen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Screenshot {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// Three bytes a pixel, top row first.
    pub rgb: Vec<u8>,
}

impl Qmp {
    /// Speaks QMP on a socket that QEMU has at its other end.
    pub fn new(socket: UnixStream) -> Self {
        Self { socket: BufReader::new(socket), is_greeted: false }
    }

    /// Runs a command, such as `stop` or `input-send-event`, and returns its result. `arguments` is a JSON object.
    pub fn execute(&mut self, command: &str, arguments: Value) -> Result<Value, Error> {
        if !std::mem::replace(&mut self.is_greeted, true) {
            self.socket.get_ref().set_read_timeout(Some(PATIENCE))?;
            self.execute("qmp_capabilities", json!({}))?;
        }
        let request = json!({ "execute": command, "arguments": arguments });
        self.socket.get_mut().write_all(format!("{request}\n").as_bytes())?;
        // The greeting and events come in between.
        for line in (&mut self.socket).lines() {
            let mut reply: Value = serde_json::from_str(&line?).map_err(io::Error::from)?;
            if let Some(result) = reply.get_mut("return") {
                return Ok(result.take());
            }
            if let Some(cause) = reply["error"]["desc"].as_str() {
                return Err(Error::Refused { command: command.into(), cause: cause.into() });
            }
        }
        Err(io::Error::from(io::ErrorKind::UnexpectedEof).into())
    }

    /// What the first screen shows.
    pub fn screendump(&mut self) -> Result<Screenshot, Error> {
        self.dump(json!({}))
    }

    /// What one output of a [`Launch`](super::Launch)'s GPU shows.
    pub fn screendump_output(&mut self, output: u32) -> Result<Screenshot, Error> {
        self.dump(json!({ "device": "gpu", "head": output }))
    }

    fn dump(&mut self, mut arguments: Value) -> Result<Screenshot, Error> {
        let file = tempfile::NamedTempFile::new()?;
        arguments["filename"] = file.path().to_string_lossy().into();
        self.execute("screendump", arguments)?;
        let ppm = std::fs::read(&file)?;
        Ok(parse_ppm(&ppm).ok_or_else(|| io::Error::other("its screendump is not a PPM picture"))?)
    }
}

/// Reads the one form that QEMU writes: three lines, then rows of pixels, which it may pad.
fn parse_ppm(file: &[u8]) -> Option<Screenshot> {
    let [b"P6", size, b"255", rows] = file.splitn(4, |&byte| byte == b'\n').collect::<Vec<_>>()[..] else {
        return None;
    };
    let (width, height) = str::from_utf8(size).ok()?.split_once(' ')?;
    let (width, height): (u32, u32) = (width.parse().ok()?, height.parse().ok()?);
    let stride = rows.len().checked_div(height as usize).filter(|&stride| stride >= (3 * width as usize).max(1))?;
    let rgb = rows.chunks_exact(stride).flat_map(|row| &row[..3 * width as usize]).copied().collect();
    Some(Screenshot { width, height, rgb })
}
