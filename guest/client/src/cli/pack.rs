//! `smalti pack`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use clap::Args;
use smalti::output::Output;

/// Write a model as a scene pack, for an initrd or for another kernel
#[derive(Args)]
#[command(after_help = "Example:\n  smalti pack model.glb -o model.pack")]
pub struct Pack {
    /// The model
    file: PathBuf,
    /// Where to write the pack
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

impl Pack {
    /// Writes the pack.
    pub fn run(self) -> anyhow::Result<ExitCode> {
        Output::write(&self.output, bytemuck::cast_slice(&load(&self.file)?))
            .with_context(|| format!("cannot write {}", self.output.display()))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// The words of a model's pack. Prints the warnings.
pub fn load(file: &Path) -> anyhow::Result<Vec<u32>> {
    let packed = smalti::pack::load(file)?;
    for warning in &packed.warnings {
        eprintln!("smalti: warning: {warning}");
    }
    Ok(packed.words)
}
