//! Starts a guest in QEMU, from a board's description.
//!
//! QEMU gets its kernel and its sockets as inherited descriptors of nameless files and socket pairs. No other user can
//! reach them, no path has to survive its command line, and a client that is killed leaves nothing behind.
//!
//! `SMALTI_QEMU_ARGS` adds arguments, separated by white space, to every launch.

mod command;
mod gl;
mod kvm;
mod process;
mod qmp;

use std::ffi::OsString;
use std::io;
use std::ops::{Deref, DerefMut};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

pub use smalti_boards::{Arch, BOARDS, Board};

pub use self::gl::XServer;
pub use self::process::Process;
pub use self::qmp::{Qmp, Screenshot};
use crate::Accel;

/// Why a guest did not start, or did not end well.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The program is not on `PATH`.
    #[error("{0} is not installed, or not on PATH")]
    NotInstalled(String),
    /// The machine cannot be as it was asked to be.
    #[error("{0}")]
    Unsupported(String),
    /// The guest said why it stopped: a panic, a trap or a machine that it cannot use.
    #[error("the guest failed: {0}")]
    Fatal(String),
    /// The process ended, or could not go on, and this is what it said last.
    #[error("{program} {what}")]
    Ended {
        /// The program's name.
        program: String,
        /// How it ended, and its last words.
        what: String,
    },
    /// Nothing happened in time.
    #[error("the guest hangs: no answer in {0:.0?}")]
    Timeout(Duration),
    /// QEMU's monitor refused a command.
    #[error("QEMU refused `{command}`: {cause}")]
    Refused {
        /// The QMP command.
        command: String,
        /// QEMU's explanation.
        cause: String,
    },
    /// The kernel could not be prepared.
    #[error(transparent)]
    Image(#[from] crate::image::Error),
    /// A file, pipe or socket failed.
    #[error("cannot talk to QEMU: {0}")]
    Io(io::Error),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

/// A virtio-gpu device.
#[derive(Clone, Copy, Debug)]
pub struct Gpu {
    /// The width and height that it reports.
    pub size: (u32, u32),
    /// The most bytes that its resources may take together.
    pub max_hostmem: u64,
    /// The number of screens.
    pub outputs: u32,
    /// Whether it offers VirGL. The [`display`](Launch::display), even `none`, then becomes one that has OpenGL.
    pub gl: bool,
}

impl Default for Gpu {
    fn default() -> Self {
        Self { size: (1280, 720), max_hostmem: 256 << 20, outputs: 1, gl: false }
    }
}

/// The host's end of the render protocol: the virtio-serial port `smalti`, or the UART on a board without virtio.
#[derive(Clone, Debug, Default)]
pub enum Link {
    /// There is none.
    #[default]
    None,
    /// A socket that only [`Qemu::take_link`] reaches.
    Private,
    /// A socket at this path, open to this user alone, that accepts one client after another.
    Listen(PathBuf),
}

/// A guest to start.
#[derive(Clone, Debug)]
pub struct Launch<'a> {
    /// The machine.
    pub board: &'static Board,
    /// How many cores run the kernel.
    pub cores: u32,
    /// RAM in MiB, in one piece. The firmware and the kernel take about 6, and each core 0.3.
    pub memory_mib: u64,
    /// KVM or emulation.
    pub accel: Accel,
    /// The kernel's arguments.
    pub arguments: String,
    /// A scene pack; empty for none.
    pub initrd: &'a [u8],
    /// The display device. Ignored on a board without virtio.
    pub gpu: Option<Gpu>,
    /// The value of `-display`, such as `none` or `sdl,gl=on`; `None` opens QEMU's default window.
    pub display: Option<String>,
    /// Additions to QEMU's environment, such as `DISPLAY`.
    pub env: Vec<(OsString, OsString)>,
    /// The virtio input devices to add: any of `keyboard`, `mouse` and `tablet`.
    pub input: &'a [&'a str],
    /// The way in for the render protocol.
    pub link: Link,
    /// More arguments for QEMU.
    pub extra: Vec<OsString>,
}

impl Launch<'_> {
    /// Two cores, 256 MiB and a GPU, with no window, input or link.
    pub fn new(board: &'static Board) -> Self {
        Self {
            board,
            cores: 2,
            memory_mib: 256,
            accel: Accel::Auto,
            arguments: String::new(),
            initrd: &[],
            gpu: Some(Gpu::default()),
            display: Some("none".into()),
            env: Vec::new(),
            input: &[],
            link: Link::None,
            extra: Vec::new(),
        }
    }

    /// Starts QEMU. Under emulation this returns at once; under KVM, when the guest has shown that it runs.
    pub fn start(&self) -> Result<Qemu, Error> {
        let has_virtio = self.board.emulation.as_ref().is_some_and(|emulation| emulation.virtio.is_some());
        if has_virtio && self.gpu.is_some_and(|gpu| gpu.gl) { gl::start(self) } else { self.start_as_given() }
    }

    fn start_as_given(&self) -> Result<Qemu, Error> {
        match self.accel {
            Accel::Kvm => kvm::start(self),
            Accel::Auto if kvm::is_worth_trying(self.board) => {
                kvm::start(self).or_else(|_| command::start(self, false))
            }
            Accel::Auto | Accel::Tcg => command::start(self, false),
        }
    }
}

/// A running guest. Dropping it ends QEMU, and so does the death of this process.
pub struct Qemu {
    process: Process,
    arch: Arch,
    uses_kvm: bool,
    link: Option<UnixStream>,
    qmp: Qmp,
    /// Ends after QEMU, which draws on it.
    _x_server: Option<XServer>,
}

impl Qemu {
    /// The socket of [`Link::Private`], once. When it closes, [`failure`](Process::failure) says why.
    pub fn take_link(&mut self) -> Option<UnixStream> {
        self.link.take()
    }

    /// QEMU's monitor.
    pub fn qmp(&mut self) -> &mut Qmp {
        &mut self.qmp
    }

    /// Whether the guest runs under KVM.
    pub fn uses_kvm(&self) -> bool {
        self.uses_kvm
    }

    /// Waits for the end, and returns the guest's exit status: 0 also when the user has closed the window.
    pub fn wait(&self, timeout: Duration) -> Result<u8, Error> {
        let status = self.process.wait(timeout)?;
        let x86_status = |status: u8| 2 * i32::from(smalti_boards::X86_EXIT_BASE + status) + 1;
        match (self.arch, status.code()) {
            (_, Some(0)) => Ok(0),
            (Arch::X86_64, code) if code == Some(x86_status(0)) => Ok(0),
            (Arch::X86_64, code) if code == Some(x86_status(1)) => Ok(1),
            // QEMU's own failures have this status too, but come before the guest has started.
            (Arch::Riscv64, Some(1)) if self.wait_until_ready(Duration::ZERO).is_ok() => Ok(1),
            _ => Err(self.process.explain(status)),
        }
    }
}

impl Deref for Qemu {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

impl DerefMut for Qemu {
    fn deref_mut(&mut self) -> &mut Process {
        &mut self.process
    }
}
