//! The command line: one module a subcommand.

mod check;
mod completions;
mod image;
mod pack;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// A 3D renderer that boots: draws models in a small multicore guest, with the same pixels on every machine
#[derive(Parser)]
#[command(name = "smalti", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
    Image(image::Image),
    Pack(pack::Pack),
    Completions(completions::Completions),
}

impl Cli {
    /// Runs the subcommand.
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::Check(command) => command.run(),
            Command::Image(command) => command.run(),
            Command::Pack(command) => command.run(),
            Command::Completions(command) => command.run(),
        }
    }
}
