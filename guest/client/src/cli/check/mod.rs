//! `smalti check`: runs the guest's self-test and relays its report.

mod guest;
mod host;
mod pictures;
mod screens;

use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{bail, ensure};
use clap::Args;
use smalti::qemu::Board;
use smalti::{Machine, MachineOptions};
use smalti_boards::FATAL_PREFIX;
use smalti_check::{Options, Prompt, TAP_HEADER};

use self::guest::Guest;
use self::screens::Screens;

/// How long the guest may print nothing, before stretching.
const SILENCE: Duration = Duration::from_secs(60);

/// Test the guest and the machine under it, and print TAP
#[derive(Args)]
#[command(after_help = "\
Examples:
  smalti check --machine x86_64
  smalti check fence pixels/flip
  smalti check --screenshot './grab \"$1\"' -- ./my-vmm --kernel {image} --cmdline {arguments}")]
pub struct Check {
    /// Run only the cases whose names contain one of these
    #[arg(value_name = "NAME", value_parser = name)]
    filter: Vec<String>,
    /// Also run the long cases
    #[arg(long)]
    long: bool,
    /// Multiply every deadline, for a slow machine
    #[arg(long, value_name = "N", default_value_t = Options::default().stretch)]
    stretch: NonZeroU32,
    /// How many frames long/soak draws
    #[arg(long, value_name = "N", default_value_t = Options::default().frames)]
    frames: NonZeroU32,
    /// Give QEMU its VirGL device, whose screens only a --screenshot command can see
    #[arg(long, conflicts_with = "launch")]
    gl: bool,
    /// Pause and resume QEMU this often
    #[arg(long, value_name = "MILLISECONDS", conflicts_with = "launch")]
    pause_every: Option<NonZeroU32>,
    /// A shell command that saves output number $2 as the PNG or PPM file $1 [default: ask QEMU]
    #[arg(long, value_name = "COMMAND")]
    screenshot: Option<OsString>,
    /// Where to save the pictures of a pixel case that fails
    #[arg(long, short, value_name = "FOLDER", default_value = "smalti-check")]
    output: PathBuf,
    /// Start this instead of QEMU, with the guest's serial port on its standard input and output. {image} becomes the
    /// kernel for --machine, and {arguments} its command line
    #[arg(last = true, value_name = "VMM")]
    launch: Vec<String>,
    #[command(flatten)]
    machine: MachineOptions,
}

/// Names go on the kernel's command line, so they are held to the letters of real ones.
fn name(text: &str) -> Result<String, &'static str> {
    let is_name =
        !text.is_empty() && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "/-,".contains(letter));
    is_name.then(|| text.to_ascii_lowercase()).ok_or("case names have only letters, digits, / and -")
}

impl Check {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        ensure!(self.machine.lanes.is_none(), "--lanes does not apply: check tries every back end that the CPU has");
        let filter = self.filter.join(",");
        let options =
            Options { filter: &filter, pixels: false, long: self.long, stretch: self.stretch, frames: self.frames };
        let passed = match self.machine.machine.board() {
            Some(board) => self.check_guest(board, options)?,
            None => {
                let needs_guest =
                    self.gl || !self.launch.is_empty() || self.screenshot.is_some() || self.pause_every.is_some();
                ensure!(!needs_guest, "--machine {} has no virtual machine", Machine::Host.name());
                host::check(&self.machine, options)?
            }
        };
        Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn check_guest(&self, board: &'static Board, options: Options<'_>) -> anyhow::Result<bool> {
        let has_gpu = board.emulation.as_ref().is_some_and(|emulation| emulation.virtio.is_some());
        let options =
            Options { pixels: self.screenshot.is_some() || (self.launch.is_empty() && has_gpu && !self.gl), ..options };
        let mut guest = match self.launch.split_first() {
            None => Guest::qemu(board, self, options)?,
            Some((program, arguments)) => Guest::other(program, arguments, board, options)?,
        };
        let mut screens = Screens::new(self.screenshot.as_deref(), &self.output, self.stretch.get());
        let silence = self.machine.timeout.unwrap_or(SILENCE) * self.stretch.get();
        // A firmware's last line may be unfinished.
        while !guest.next_line(silence)?.ends_with(TAP_HEADER) {}

        let (mut out, mut cases, mut failures) = (io::stdout(), 0, 0);
        writeln!(out, "{TAP_HEADER}")?;
        loop {
            let line = guest.next_line(silence)?;
            if let Some(prompt) = Prompt::parse(&line) {
                let answer = screens.look(&mut guest, prompt)?;
                guest.process().send(&[answer as u8])?;
            } else if let Some(planned) = line.strip_prefix("1..") {
                ensure!(planned.parse() == Ok(cases), "the guest ran {planned} cases, but reported {cases}");
                guest.end(failures == 0, silence)?;
                writeln!(out, "{line}")?;
                return Ok(failures == 0);
            } else if let Some(cause) = line.strip_prefix("Bail out! ") {
                writeln!(out, "{line}")?;
                bail!("{cause}");
            } else if let Some(cause) = line.strip_prefix(FATAL_PREFIX) {
                writeln!(out, "Bail out! {cause}")?;
                bail!(smalti::qemu::Error::Fatal(cause.into()));
            } else if let Some(title) = line.strip_prefix("not ok ") {
                (cases, failures) = (cases + 1, failures + 1);
                writeln!(out, "{line}")?;
                screens.explain_failure(title.split(' ').nth(2).unwrap_or_default(), &mut out)?;
            } else if line.starts_with("ok ") {
                cases += 1;
                screens.forget();
                writeln!(out, "{line}")?;
            } else if !line.is_empty() {
                writeln!(out, "# {}", line.trim_start_matches("# "))?;
            }
        }
    }
}
