//! The `host` machine: the guest's serving code on threads of this process.

use std::io::{self, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

use memmap2::{MmapMut, MmapOptions};
use smalti_jobs::ThreadPool;
use smalti_render::Backend;
use smalti_service::display::{NoDisplay, Screen};
use smalti_service::link::{Link, LinkError};
use smalti_service::{Context, Cores, Memory, serve};

use crate::MachineOptions;

/// Cores and memory for the service.
pub struct Host {
    pool: ThreadPool,
    memory: MmapMut,
    backend: Backend,
}

impl Host {
    /// Starts the threads, and sets aside `mebibytes` that cost nothing until they are used.
    pub fn new(options: &MachineOptions, mebibytes: u64) -> io::Result<Self> {
        let backend = smalti_service::choose_lanes(options.lanes.as_deref(), false);
        let backend = backend.map_err(|error| io::Error::other(error.to_string()))?;
        let memory = MmapOptions::new().len((mebibytes as usize) << 20).no_reserve_swap().map_anon();
        let memory = memory.map_err(|error| io::Error::other(format!("cannot set aside {mebibytes} MiB: {error}")))?;
        // Only a hint: large pages save page faults, and misses on frames and textures.
        #[cfg(target_os = "linux")]
        memory.advise(memmap2::Advice::HugePage).ok();
        Ok(Self { pool: ThreadPool::new(options.core_count() as usize)?, memory, backend })
    }

    /// Serves one client until it leaves.
    pub fn serve(&mut self, client: UnixStream) {
        let cores = Cores::new(self.pool.queue(), self.pool.cores(), now_ns);
        let (memory, mut display) = (Memory::new(&mut self.memory), NoDisplay);
        let screen = Screen::new(&mut display, &memory);
        let context =
            Context { arguments: Default::default(), memory: &memory, screen, initrd: &[], backend: self.backend };
        serve(&cores, context, &mut Socket(client));
    }

    /// Serves clients one after another, for ever.
    pub fn listen(&mut self, listener: &UnixListener) -> io::Result<()> {
        listener.incoming().try_for_each(|client| client.map(|client| self.serve(client)))
    }

    /// Serves the returned socket on a new thread, which ends when the socket is dropped.
    pub(crate) fn spawn(mut self) -> io::Result<UnixStream> {
        let (ours, theirs) = UnixStream::pair()?;
        thread::Builder::new().name("core 0".into()).spawn(move || self.serve(theirs))?;
        Ok(ours)
    }
}

/// The host machine's clock: nanoseconds since it was first read.
pub fn now_ns() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    Duration::as_nanos(&START.elapsed()) as u64
}

struct Socket(UnixStream);

impl Link for Socket {
    fn read(&mut self, bytes: &mut [u8], _within_message: bool) -> Result<usize, LinkError> {
        loop {
            match self.0.read(bytes) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => return Err(LinkError::Ended),
                Ok(count) => return Ok(count),
            }
        }
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), LinkError> {
        self.0.write_all(bytes).map_err(|_| LinkError::Ended)
    }
}
