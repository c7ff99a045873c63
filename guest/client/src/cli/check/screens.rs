//! Screenshots for the pixel cases, and the pictures that explain a mismatch.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, bail, ensure};
use smalti::Picture;
use smalti::qemu::{Process, Screenshot};
use smalti_check::{Answer, Prompt};

use super::guest::Guest;
use super::pictures::{self, difference, expected};

/// The exit status of a screenshot command that cannot see an output, as in Automake's tests.
const CANNOT_SEE: i32 = 77;
/// How long a window may take to show a flush, before stretching.
const SETTLING: Duration = Duration::from_secs(1);
const COMMAND_PATIENCE: Duration = Duration::from_secs(60);

/// Answers the guest's questions about its screens.
pub struct Screens<'a> {
    command: Option<&'a OsStr>,
    folder: &'a Path,
    stretch: u32,
    /// The current case's first mismatch: what was expected, and what was seen. The case may pass even so.
    mismatch: Option<(Picture, anyhow::Result<Picture>)>,
}

impl<'a> Screens<'a> {
    pub fn new(command: Option<&'a OsStr>, folder: &'a Path, stretch: u32) -> Self {
        Self { command, folder, stretch, mismatch: None }
    }

    pub fn look(&mut self, guest: &mut Guest, prompt: Prompt<'_>) -> anyhow::Result<Answer> {
        // QEMU's monitor sees a flush at once.
        let settling = if self.command.is_some() { SETTLING * self.stretch } else { Duration::ZERO };
        let start = Instant::now();
        loop {
            let Some(seen) = self.screenshot(guest, prompt.scanout).transpose() else { return Ok(Answer::Skip) };
            if seen.as_ref().is_ok_and(|seen| seen.checksum() == prompt.checksum) {
                return Ok(Answer::Yes);
            }
            if start.elapsed() >= settling {
                self.mismatch.get_or_insert((expected(prompt.source)?, seen));
                return Ok(Answer::No);
            }
            thread::sleep(Duration::from_millis(30));
        }
    }

    /// The case has passed.
    pub fn forget(&mut self) {
        self.mismatch = None;
    }

    /// Saves the pictures of the case that has just failed, if it has any, and names them in TAP comments.
    pub fn explain_failure(&mut self, case: &str, out: &mut impl Write) -> anyhow::Result<()> {
        let (expected, actual) = match self.mismatch.take() {
            Some((expected, Ok(actual))) => (expected, actual),
            Some((_, Err(error))) => return Ok(writeln!(out, "# no screenshot: {error:#}")?),
            None => return Ok(()),
        };
        if (expected.width, expected.height) != (actual.width, actual.height) {
            let [expected, actual] = [&expected, &actual].map(|image| format!("{}x{}", image.width, image.height));
            writeln!(out, "# the screen is {actual}, not {expected}")?;
        }
        let stem = case.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        for (kind, image) in
            [("expected", &expected), ("actual", &actual), ("difference", &difference(&expected, &actual))]
        {
            let path = self.folder.join(format!("{stem}.{kind}.png"));
            fs::create_dir_all(self.folder).with_context(|| format!("cannot make {}", self.folder.display()))?;
            image.save(&path).with_context(|| format!("cannot write {}", path.display()))?;
            writeln!(out, "# saved {path:?}")?;
        }
        Ok(())
    }

    /// `None` if there is no way to see that output.
    fn screenshot(&self, guest: &mut Guest, output: u32) -> anyhow::Result<Option<Picture>> {
        match (self.command, guest) {
            (Some(command), _) => self.run_command(command, output),
            (None, Guest::Qemu(qemu, _)) => {
                let Screenshot { width, height, rgb } = qemu.qmp().screendump_output(output)?;
                Ok(Some(Picture { width, height, rgb, alpha: None }))
            }
            (None, Guest::Other { .. }) => Ok(None),
        }
    }

    fn run_command(&self, script: &OsStr, output: u32) -> anyhow::Result<Option<Picture>> {
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("screen.png");
        let mut command = Command::new("sh");
        command.arg("-c").arg(script).arg("screenshot").arg(&file).arg(output.to_string());
        let process = Process::spawn(command)?;
        let Ok(status) = process.wait(COMMAND_PATIENCE * self.stretch) else { bail!("the command did not end") };
        if status.code() == Some(CANNOT_SEE) {
            return Ok(None);
        }
        ensure!(
            status.success(),
            "the command failed ({status}): {}",
            process.log().lines().last().unwrap_or_default()
        );
        pictures::decode(&fs::read(&file).context("the command wrote no file")?).map(Some)
    }
}
