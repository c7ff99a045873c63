//! The virtual machine under test: our QEMU, or a program of the user's.

use std::io::Write;
use std::num::NonZeroU32;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, ensure};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use smalti::image::{self, Contents};
use smalti::qemu::{Board, Error, Gpu, Launch, Process, Qemu};
use smalti_check::Options;
use tempfile::NamedTempFile;

use super::Check;

const PAUSE: Duration = Duration::from_millis(200);

pub enum Guest {
    Qemu(Qemu, Option<Pauses>),
    Other { process: Process, _image: NamedTempFile },
}

impl Guest {
    pub fn qemu(board: &'static Board, check: &Check, options: Options<'_>) -> anyhow::Result<Self> {
        let machine = &check.machine;
        let usual = Launch::new(board);
        let launch = Launch {
            // Two even on a computer with one, or the cases for cores would be skipped.
            cores: machine.cores.unwrap_or(machine.core_count().max(2)),
            memory_mib: machine.memory.map_or(usual.memory_mib, u64::from),
            accel: machine.accel,
            arguments: options.to_string(),
            // QEMU's SDL window aborts when a GL device uses a second output.
            gpu: Some(Gpu { outputs: if check.gl { 1 } else { 2 }, gl: check.gl, ..Gpu::default() }),
            ..usual
        };
        Ok(Self::Qemu(launch.start()?, check.pause_every.map(Pauses::new)))
    }

    pub fn other(program: &str, arguments: &[String], board: &Board, options: Options<'_>) -> anyhow::Result<Self> {
        // The image holds the arguments too, for a machine that has no command line.
        let options = options.to_string();
        let mut image = tempfile::Builder::new().prefix("smalti-").tempfile()?;
        image.write_all(&image::kernel(board.arch, &Contents { scene: &[], arguments: &options })?)?;
        let path = image.path().to_str().context("the name of the temporary folder is not UTF-8")?;
        let mut command = Command::new(program);
        command.args(arguments.iter().map(|word| word.replace("{arguments}", &options).replace("{image}", path)));
        Ok(Self::Other { process: Process::spawn(command)?, _image: image })
    }

    pub fn process(&self) -> &Process {
        match self {
            Self::Qemu(qemu, _) => qemu,
            Self::Other { process, .. } => process,
        }
    }

    /// The next line of the console. The end of the machine is an error.
    pub fn next_line(&mut self, silence: Duration) -> anyhow::Result<String> {
        let start = Instant::now();
        let line = loop {
            let Self::Qemu(qemu, Some(pauses)) = self else { break self.process().next_line(silence) };
            match qemu.next_line(pauses.due.saturating_duration_since(Instant::now())) {
                Err(Error::Timeout(_)) if start.elapsed() < silence => pauses.pause(qemu)?,
                Err(Error::Timeout(_)) => break Err(Error::Timeout(silence)),
                line => break line,
            }
        };
        line?.ok_or_else(|| self.process().failure().map_or(anyhow!("the console has closed"), Into::into))
    }

    /// Sees that QEMU ends with the report's verdict. Another machine may have no way to end, and is not waited for.
    pub fn end(self, passed: bool, patience: Duration) -> anyhow::Result<()> {
        if let Self::Qemu(qemu, pauses) = self {
            let status = qemu.wait(patience)?;
            ensure!((status == 0) == passed, "the guest ended with status {status}, which contradicts its report");
            pauses.inspect(|pauses| println!("# paused {} times", pauses.count));
        }
        Ok(())
    }
}

/// When to pause next.
pub struct Pauses {
    interval: Duration,
    due: Instant,
    count: u32,
}

impl Pauses {
    fn new(milliseconds: NonZeroU32) -> Self {
        let interval = Duration::from_millis(milliseconds.get().into());
        Self { interval, due: Instant::now() + interval, count: 0 }
    }

    /// By turns through the monitor, which stops the guest's clock, and by a signal, which makes it jump.
    fn pause(&mut self, qemu: &mut Qemu) -> anyhow::Result<()> {
        let process = Pid::from_raw(qemu.id() as i32).context("QEMU has no process id")?;
        for (command, signal) in [("stop", Signal::STOP), ("cont", Signal::CONT)] {
            if self.count % 2 == 1 {
                kill_process(process, signal)?;
            } else if let Err(error @ Error::Refused { .. }) = qemu.qmp().execute(command, json!({})) {
                // Other errors mean that the guest has just ended, which its console will tell.
                return Err(error.into());
            }
            if signal == Signal::STOP {
                thread::sleep(PAUSE);
            }
        }
        (self.due, self.count) = (Instant::now() + self.interval, self.count + 1);
        Ok(())
    }
}
