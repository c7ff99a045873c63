//! Smalti's benchmark. Run `cargo run --release -p smalti-bench -- --help`.

mod agreement;
mod chart;
mod compare;
mod llvmpipe;
mod ours;
mod scenes;
mod simulate;
mod sunlit;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::{Parser, Subcommand, ValueEnum};
use smalti::output::Output;

const EXAMPLES: &str = "Examples:
  smalti-bench --machine host --cores 2               every generated scene
  smalti-bench --machine host --lanes avx2 hall my.glb
  smalti-bench --machine host --shading custom hall   a user's shader against the same GLSL
  smalti-bench --machine host --json > host.json && smalti-bench chart host.json -o speed.svg
  smalti-bench pack hall -o hall.pack && smalti bench hall.pack --machine host --trace hall.json
  smalti-bench simulate hall.json";

/// Draws the same scenes with Smalti and with Mesa's llvmpipe, checks that the pictures agree, and prints the ratios.
/// llvmpipe always runs natively, whatever --machine is.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
#[command(mut_arg("machine", |machine| machine.default_value("host")))]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    compare: compare::Compare,
}

#[derive(Subcommand)]
enum Command {
    Simulate(simulate::Simulate),
    Chart(chart::Chart),
    /// Write a generated scene as a pack, for the smalti command
    Pack {
        scene: scenes::Name,
        /// What the scene is made from
        #[arg(long, default_value_t = 1)]
        seed: u64,
        /// The pack to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    #[command(hide = true)]
    Llvmpipe {
        trial: String,
    },
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = match arguments.command {
        None => arguments.compare.run(),
        Some(Command::Simulate(simulate)) => simulate.run(),
        Some(Command::Chart(chart)) => chart.run(),
        Some(Command::Pack { scene, seed, output }) => {
            smalti::pack::build(&scene.generate(seed)).and_then(|words| write(&output, bytemuck::cast_slice(&words)))
        }
        Some(Command::Llvmpipe { trial }) => llvmpipe::run_trial(&trial),
    };
    outcome.map_err(|error| eprintln!("smalti-bench: {error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn write(path: &std::path::Path, bytes: &[u8]) -> anyhow::Result<()> {
    Output::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

/// The name that the command line has for a value.
fn name_of(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// The middle of at least one value.
fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
