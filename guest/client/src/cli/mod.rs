//! The command line: one module a subcommand.

mod bench;
mod check;
mod completions;
mod image;
mod inputs;
mod pack;
mod render;
mod serve;
mod session;
mod time_options;
mod view;
mod view_options;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

const EXAMPLES: &str = "Examples:
  smalti render model.glb -o model.png     boot a RISC-V guest and save its picture
  smalti render downloads/ -o pictures/    every model in a folder, in one boot
  smalti view                              walk in the voxel world
  smalti bench model.glb --machine host    frame times without a virtual machine

`smalti help COMMAND` has more.";

/// A 3D renderer that boots: draws models in a small multicore guest, with the same pixels on every machine
#[derive(Parser)]
#[command(name = "smalti", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Render(render::Render),
    Bench(bench::Bench),
    View(view::View),
    Serve(serve::Serve),
    Check(check::Check),
    Image(image::Image),
    Pack(pack::Pack),
    Completions(completions::Completions),
}

impl Cli {
    /// Runs the subcommand.
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::Render(command) => command.run(),
            Command::Bench(command) => command.run(),
            Command::View(command) => command.run(),
            Command::Serve(command) => command.run(),
            Command::Check(command) => command.run(),
            Command::Image(command) => command.run(),
            Command::Pack(command) => command.run(),
            Command::Completions(command) => command.run(),
        }
    }
}
