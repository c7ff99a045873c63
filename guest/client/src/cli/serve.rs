//! `smalti serve`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use clap::Args;
use smalti::qemu::Link;
use smalti::{Host, Machine, MachineOptions, Needs};

const EXAMPLES: &str = "Examples:
  smalti serve smalti.sock --memory 4096 &
  smalti render model.glb --connect smalti.sock";

/// Keep a guest running behind a socket, for one client after another
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Serve {
    /// The Unix socket to make, which only this user can open
    socket: PathBuf,
    #[command(flatten)]
    machine: MachineOptions,
}

impl Serve {
    /// Serves until the guest fails or this process is ended.
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let (needs, name) = (Needs::default(), self.socket.display());
        let cannot_serve = || format!("cannot serve on {name}");
        if self.machine.machine == Machine::Host {
            let mut host = Host::new(&self.machine, needs.machine_mebibytes(&self.machine))?;
            let listener = smalti::listen(&self.socket).with_context(cannot_serve)?;
            eprintln!("smalti: serving on {name}");
            host.listen(&listener)?;
        } else {
            let qemu = needs.launch(&self.machine, Link::Listen(self.socket.clone())).with_context(cannot_serve)?;
            eprintln!("smalti: serving on {name}");
            qemu.wait(Duration::MAX)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
