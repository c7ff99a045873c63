//! `smalti image`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use smalti::image::{self, Contents};
use smalti::output::Output;
use smalti::qemu::{BOARDS, Board};

const EXAMPLES: &str = "Examples:
  smalti image riscv64 -o smalti.bin
  smalti image pc model.glb -o stick.img
  smalti image visionfive2 --firmware u-boot/ -o card.img";

/// Write a file to boot or flash without this command
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Image {
    /// The machine that will boot it
    #[arg(value_parser = board_parser())]
    machine: &'static Board,
    /// The model or scene pack to show [default: a built-in scene]
    file: Option<PathBuf>,
    /// Where to write the image
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Kernel arguments for when the boot loader passes none, such as "check" or "scene=mosaic size=640x480"
    #[arg(long, value_name = "WORDS", default_value = "", hide_default_value = true)]
    arguments: String,
    /// A folder with the board's SPL and U-Boot, to put on an SD card
    #[arg(long, value_name = "DIR")]
    firmware: Option<PathBuf>,
}

fn board_parser() -> impl TypedValueParser<Value = &'static Board> {
    PossibleValuesParser::new(BOARDS.iter().map(|board| PossibleValue::new(board.name).help(board.summary)))
        .try_map(|name| Board::named(&name).ok_or("no such machine"))
}

impl Image {
    /// Writes the image.
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let pack = self.file.as_deref().map(super::pack::load).transpose()?.unwrap_or_default();
        let contents = Contents { scene: bytemuck::cast_slice(&pack), arguments: &self.arguments };
        let image = image::build(self.machine, &contents, self.firmware.as_deref())?;
        Output::write(&self.output, &image).with_context(|| format!("cannot write {}", self.output.display()))?;
        Ok(ExitCode::SUCCESS)
    }
}
