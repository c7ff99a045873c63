//! A running service, and what programs ask of it.

use std::io::ErrorKind;
use std::path::Path;
use std::slice;
use std::time::Duration;

use smalti_protocol::reply::{Checksum, Drawn, FrameStats, Job, SceneInfo, Status, Trace, Welcome};
use smalti_protocol::request::*;

use crate::connection::{Connection, printable};
use crate::host::Host;
use crate::port::Port;
use crate::qemu::{self, Qemu};
use crate::{Content, Error, Machine, MachineOptions, Needs, Picture, Reply, Request, Result};

/// How long a guest may be silent, before any allowance for the work that it was given.
const PATIENCE: Duration = Duration::from_secs(20);
/// Allowances, about a hundred times what an emulated core takes.
const PATIENCE_PER_PRIMITIVE: Duration = Duration::from_micros(20);
const PATIENCE_PER_SAMPLE: Duration = Duration::from_micros(10);

/// Everything about a frame but its scene.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct View {
    /// Size, shading and background.
    pub picture: SetPicture,
    /// Where it is seen from.
    pub camera: SetCamera,
    /// The moment that it shows.
    pub pose: SetPose,
}

/// A connection to the service. Dropping it ends the QEMU or the threads that it started.
pub struct Guest {
    connection: Connection,
    qemu: Option<Qemu>,
    welcome: Welcome,
    timeout: Option<Duration>,
    primitives: u64,
}

impl Guest {
    /// Starts a machine with room for most models and pictures.
    pub fn start(options: &MachineOptions) -> Result<Self> {
        Self::start_for(options, &Needs::default())
    }

    /// Starts a machine that meets `needs`, unless `options` fix its memory.
    pub fn start_for(options: &MachineOptions, needs: &Needs) -> Result<Self> {
        if options.machine == Machine::Host {
            let host = Host::new(options, needs.machine_mebibytes(options))?;
            return Self::greet(Port::socket(host.spawn()?, false)?, None, options.timeout);
        }
        let mut qemu = needs.launch(options, qemu::Link::Private)?;
        let link = qemu.take_link().ok_or(Error::Protocol("the machine has no link"))?;
        Self::greet(Port::socket(link, options.machine == Machine::SifiveU)?, Some(qemu), options.timeout)
    }

    /// Connects to a guest that is running, or booting, with the kernel argument `serve`: through the Unix socket
    /// of its virtio-serial port, or through a serial device at `baud`.
    pub fn connect(path: impl AsRef<Path>, baud: u32, timeout: Option<Duration>) -> Result<Self> {
        let path = path.as_ref();
        let port = Port::open(path, baud).map_err(|cause| Error::Connect { path: path.into(), cause })?;
        Self::greet(port, None, timeout)
    }

    fn greet(port: Port, qemu: Option<Qemu>, timeout: Option<Duration>) -> Result<Self> {
        let (connection, welcome) = (Connection::new(port), bytemuck::Zeroable::zeroed());
        let mut guest = Self { connection, qemu, welcome, timeout, primitives: 0 };
        guest.welcome =
            guest.connection.greet(timeout.unwrap_or(PATIENCE)).map_err(|error| guest.explain(error, PATIENCE))?;
        Ok(guest)
    }

    /// What the service runs on.
    pub fn welcome(&self) -> &Welcome {
        &self.welcome
    }

    /// The QEMU that this value started, for its console and its monitor.
    pub fn qemu(&mut self) -> Option<&mut Qemu> {
        self.qemu.as_mut()
    }

    /// Replaces the scene.
    pub fn load(&mut self, content: &Content) -> Result<SceneInfo> {
        let (header, stream);
        let request = match content {
            Content::Pack(packed) if self.connection.port.is_uart => {
                header = UploadDeflatedScene { words: packed.words.len() as u32 };
                stream = miniz_oxide::deflate::compress_to_vec(bytemuck::cast_slice(&packed.words), 6);
                Request::new(&header).with(&stream)
            }
            Content::Pack(packed) => Request::new(&UploadScene).with(&packed.words),
            Content::BuiltIn(scene) => Request::new(scene),
        };
        let info: SceneInfo = self.call(request)?.open()?.0;
        self.primitives = info.primitives;
        Ok(info)
    }

    /// Draws one frame and fetches it.
    pub fn render(&mut self, view: &View) -> Result<Picture> {
        self.draw(view, &Draw { frames: 1, traced_jobs: 0 })?;
        self.picture(view.picture.background[3] < u8::MAX)
    }

    /// Fetches the last frame, with or without its alpha.
    pub fn picture(&mut self, keep_alpha: bool) -> Result<Picture> {
        let encoding = if self.connection.port.is_uart { Encoding::Qoi } else { Encoding::Raw };
        Picture::from_reply(&self.call(Request::new(&ReadPixels { encoding }))?, keep_alpha)
    }

    /// Draws frames and leaves the last in the guest. Returns the work of each.
    pub fn draw(&mut self, view: &View, draw: &Draw) -> Result<Vec<FrameStats>> {
        let SetPicture { width, height, samples, .. } = view.picture;
        let samples = width.saturating_mul(height).saturating_mul(samples);
        let primitives = self.primitives.try_into().unwrap_or(u32::MAX);
        let patience = PATIENCE + PATIENCE_PER_SAMPLE * samples + PATIENCE_PER_PRIMITIVE * primitives;
        let requests =
            [Request::new(&view.picture), Request::new(&view.camera), Request::new(&view.pose), Request::new(draw)];
        Ok(self.exchange(&requests, patience)?[3].records::<Drawn, _>()?.1)
    }

    /// The checksum of the last frame, without fetching it. Colours count as premultiplied by alpha.
    pub fn checksum(&mut self) -> Result<u32> {
        Ok(self.call(Request::new(&ReadChecksum))?.open::<Checksum>()?.0.crc)
    }

    /// What the service holds.
    pub fn status(&mut self) -> Result<Status> {
        Ok(self.call(Request::new(&ReadStatus))?.open()?.0)
    }

    /// The jobs that the last [`draw`](Self::draw) traced.
    pub fn trace(&mut self) -> Result<(Trace, Vec<Job>)> {
        self.call(Request::new(&ReadTrace))?.records()
    }

    /// Makes any request of the protocol.
    pub fn call(&mut self, request: Request<'_>) -> Result<Reply> {
        Ok(self.pipeline(slice::from_ref(&request))?.remove(0))
    }

    /// Makes several requests without waiting between them. All are made; the first refusal is the error.
    pub fn pipeline(&mut self, requests: &[Request<'_>]) -> Result<Vec<Reply>> {
        // What such requests cost is not known here, but it is bounded by the memory that they work on.
        self.exchange(requests, PATIENCE + Duration::from_nanos(self.welcome.memory.saturating_mul(20)))
    }

    fn exchange(&mut self, requests: &[Request<'_>], patience: Duration) -> Result<Vec<Reply>> {
        self.connection
            .exchange(requests, self.timeout.unwrap_or(patience))
            .map_err(|error| self.explain(error, patience))
    }

    /// Turns a failure of the link into what happened to the guest.
    fn explain(&mut self, error: Error, patience: Duration) -> Error {
        let Error::System(cause) = error else { return error };
        if let Some(failure) = self.qemu.as_ref().and_then(|qemu| qemu.failure()) {
            return failure.into();
        }
        let log = self.qemu.as_ref().map(|qemu| printable(qemu.log().as_bytes())).unwrap_or_default();
        let last_words = last_words(&format!("{}\n{log}", self.connection.console()));
        match cause.kind() {
            ErrorKind::TimedOut => Error::Hung { patience: self.timeout.unwrap_or(patience), last_words },
            _ => Error::Gone(last_words),
        }
    }
}

fn last_words(console: &str) -> String {
    let lines: Vec<_> = console.lines().filter(|line| !line.trim().is_empty()).collect();
    let last = &lines[lines.len().saturating_sub(4)..];
    if last.is_empty() { String::new() } else { format!("; it printed last:\n  {}", last.join("\n  ")) }
}
