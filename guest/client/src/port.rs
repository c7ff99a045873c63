//! A socket or serial device on which no wait is endless.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::termios::{self, ControlModes, OptionalActions, QueueSelector};

/// Makes a socket at `path` that only this user can open. It replaces nothing but a socket that nobody listens on.
pub fn listen(path: &Path) -> io::Result<UnixListener> {
    if fs::symlink_metadata(path).is_ok_and(|old| !old.file_type().is_socket() || UnixStream::connect(path).is_ok()) {
        return Err(io::Error::new(ErrorKind::AlreadyExists, format!("{} is in use", path.display())));
    }
    // Bound in a private folder and then moved, so that it is never open to others.
    let folder = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(path.parent().unwrap_or(path))?;
    let draft = folder.path().join("s");
    let listener = UnixListener::bind(&draft)?;
    fs::set_permissions(&draft, Permissions::from_mode(0o600))?;
    fs::rename(draft, path).map(|()| listener)
}

/// The client's end of a link. Reads and writes fail with [`ErrorKind::TimedOut`] when nothing moves for `patience`.
pub(crate) struct Port {
    file: File,
    pub(crate) patience: Duration,
    /// Whether the far end is a UART: slow, without flow control, and shared with the guest's console.
    pub(crate) is_uart: bool,
}

impl Port {
    pub(crate) fn socket(socket: UnixStream, is_uart: bool) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        Ok(Self { file: OwnedFd::from(socket).into(), patience: Duration::ZERO, is_uart })
    }

    /// Opens a Unix socket, or a serial device at `baud` with eight data bits and no parity.
    pub(crate) fn open(path: &Path, baud: u32) -> io::Result<Self> {
        let kind = fs::metadata(path)?.file_type();
        if kind.is_socket() {
            return Self::socket(UnixStream::connect(path)?, false);
        }
        if !kind.is_char_device() {
            return Err(io::Error::other("it is neither a socket nor a serial device"));
        }
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let device = rustix::fs::open(path, flags, Mode::empty())?;
        let mut settings = termios::tcgetattr(&device)?;
        settings.make_raw();
        settings.set_speed(baud)?;
        settings.control_modes |= ControlModes::CLOCAL | ControlModes::CREAD;
        settings.control_modes -= ControlModes::CRTSCTS | ControlModes::CSTOPB;
        settings.input_modes -= termios::InputModes::IXOFF;
        termios::tcsetattr(&device, OptionalActions::Now, &settings)?;
        termios::tcflush(&device, QueueSelector::IFlush)?;
        Ok(Self { file: device.into(), patience: Duration::ZERO, is_uart: true })
    }

    fn patiently(&self, ready: PollFlags, mut step: impl FnMut(&File) -> io::Result<usize>) -> io::Result<usize> {
        loop {
            match step(&self.file) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                done => return done,
            }
            let patience = Timespec::try_from(self.patience).ok();
            if rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&self.file, ready)], patience.as_ref()))? == 0 {
                return Err(ErrorKind::TimedOut.into());
            }
        }
    }
}

impl Read for Port {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.patiently(PollFlags::IN, |mut file| file.read(bytes))
    }
}

impl Write for Port {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A socket holds only so many writes. Small ones keep it from hiding a UART's progress for minutes.
        let bytes = if self.is_uart { &bytes[..bytes.len().min(64)] } else { bytes };
        self.patiently(PollFlags::OUT, |mut file| file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
