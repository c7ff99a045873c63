//! `smalti render`.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::{Context, bail, ensure};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::iter::{ParallelBridge, ParallelIterator};
use serde_json::json;
use smalti::output::Output;
use smalti::{Content, Picture, View};

use super::inputs::{self, Input};
use super::session::{DrawOptions, Session};

const EXAMPLES: &str = "Examples:
  smalti render model.glb -o model.png
  smalti render downloads/ -o pictures/ --size 512x512 --samples 4 --background transparent
  smalti render model.obj --yaw 90 --pitch 30 --machine host
  smalti render model.glb --turntable 60 -o spin.apng
  smalti render model.glb --turntable 60 --frames 0-29 -o spin.png    (spin-0000.png to spin-0029.png)
  smalti render fox.glb --animation Run --time 0.. -o run.apng
  smalti render model.glb --expect 1c291ca3";

/// Draw models and save them as PNG pictures
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Render {
    /// glTF, GLB, OBJ, STL, PLY or VOX files, scene packs, or folders of models [default: the built-in scene]
    #[arg(id = "file", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The picture, or the folder for several [default: FILE.png in the current folder]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Draw N frames, orbiting the scene once
    #[arg(long, value_name = "N", conflicts_with = "camera", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    turntable: Option<u32>,
    /// Draw only these frames of a sequence, counted from 0
    #[arg(long, value_name = "FIRST-LAST", value_parser = parse_frames)]
    frames: Option<Range<u32>>,
    /// Write a sequence as one animated PNG and not as numbered files; a name ending in .apng does the same
    #[arg(long)]
    animated: bool,
    /// Fail unless the picture has this checksum, given once for each input; saves nothing without -o
    #[arg(long, value_name = "CHECKSUM", value_delimiter = ',', value_parser = parse_checksum)]
    expect: Vec<u32>,
    #[command(flatten)]
    options: DrawOptions,
}

/// What was drawn for one input.
#[derive(Default)]
struct Outcome {
    /// Of the RGB bytes of all frames, end to end.
    whole: crc32fast::Hasher,
    frames: Vec<u32>,
    files: Vec<PathBuf>,
}

impl Render {
    /// Draws every input that can be drawn.
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let inputs = inputs::plan(&self.files, &self.options.name(None), self.output.as_deref())?;
        let (count, expected) = (inputs.len(), self.expect.len());
        ensure!([0, count].contains(&expected), "--expect has {expected} checksums for {count} inputs");

        // Each file is read while the guest boots, or draws the one before.
        let (this, (sender, contents)) = (Arc::new(self), mpsc::sync_channel(0));
        let (reader, files) = (Arc::clone(&this), Vec::from_iter(inputs.iter().map(|input| input.file.clone())));
        thread::spawn(move || {
            files.iter().try_for_each(|file| sender.send(reader.options.content(file.as_deref())).ok())
        });
        let mut session = Session::start(&this.options)?;

        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {eta:>4} {wide_msg}")?;
        let progress = ProgressBar::new(count as u64).with_style(style);
        let mut failures = 0;
        for (index, input) in inputs.iter().enumerate() {
            let name = this.options.name(input.file.as_deref());
            progress.set_message(name.clone());
            let content = contents.recv().with_context(|| format!("{name}: reading it failed"))?;
            let drawn = content.map_err(anyhow::Error::from).and_then(|content| {
                content.warnings().iter().for_each(|text| progress.suspend(|| eprintln!("smalti: warning: {text}")));
                let outcome = this.draw(&mut session, input, &content, &progress);
                outcome.map_err(|error| session.diagnose(error).context(name.clone()))
            });
            let passed = progress.suspend(|| this.report(&session, &name, drawn, this.expect.get(index).copied()))?;
            failures += usize::from(!passed);
            progress.inc(1);
        }
        progress.finish_and_clear();
        ensure!(failures == 0 || count == 1, "{failures} of {count} inputs failed");
        Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn draw(
        &self,
        session: &mut Session<'_>,
        input: &Input,
        content: &Content,
        progress: &ProgressBar,
    ) -> anyhow::Result<Outcome> {
        let picture = session.picture;
        let guest = session.guest(Some(content))?;
        let timeline = self.options.time.timeline(content, &guest.load(content)?, self.turntable)?;
        let frames = self.chosen_frames(timeline.frames)?;
        let mut outcome = Outcome::default();
        let mut pictures = frames.clone().map(|frame| -> anyhow::Result<_> {
            let turn = self.turntable.map(|count| f64::from(frame) / f64::from(count));
            let camera = self.options.camera.request(content, turn)?;
            let picture = guest.render(&View { picture, camera, pose: timeline.pose(frame) })?;
            outcome.whole.update(&picture.rgb);
            outcome.frames.push(picture.checksum());
            progress.inc(u64::from(frame > frames.start));
            Ok((frame, picture))
        });
        progress.inc_length(frames.len() as u64 - 1);

        let is_sequence = timeline.frames.is_some();
        if self.output.is_none() && !self.expect.is_empty() {
            pictures.try_for_each(|picture| picture.map(drop))?;
        } else if is_sequence && (self.animated || inputs::has_extension(&input.output, &["apng"])) {
            input.make_folder()?;
            // Found out now, and not after the last frame.
            Output::create(&input.output).with_context(|| cannot_write(&input.output))?;
            let bytes = animate(pictures.map(|picture| Ok(picture?.1)), frames.len() as u32, self.options.time.fps)?;
            Output::write(&input.output, &bytes).with_context(|| cannot_write(&input.output))?;
            outcome.files.push(input.output.clone());
        } else if is_sequence {
            input.make_folder()?;
            // Compressing a frame can take longer than drawing it, so earlier ones are saved meanwhile.
            pictures
                .par_bridge()
                .try_for_each(|picture| picture.and_then(|(frame, picture)| save(&picture, &input.numbered(frame))))?;
            outcome.files.extend(frames.map(|frame| input.numbered(frame)));
        } else {
            input.make_folder()?;
            pictures.try_for_each(|picture| save(&picture?.1, &input.output))?;
            outcome.files.push(input.output.clone());
        }
        Ok(outcome)
    }

    fn chosen_frames(&self, count: Option<u32>) -> anyhow::Result<Range<u32>> {
        match (self.frames.clone(), count) {
            (None, count) => Ok(0..count.unwrap_or(1)),
            (Some(_), None) => bail!("--frames picks from a sequence: give --turntable, or a range for --time"),
            (Some(frames), Some(count)) => {
                ensure!(frames.start < count, "--frames starts past the last frame, which is {}", count - 1);
                Ok(frames.start..frames.end.min(count))
            }
        }
    }

    /// Prints how an input fared, and says whether it fared well.
    fn report(
        &self,
        session: &Session<'_>,
        name: &str,
        drawn: anyhow::Result<Outcome>,
        expected: Option<u32>,
    ) -> anyhow::Result<bool> {
        let Outcome { whole, frames, files } = match drawn {
            Ok(outcome) => outcome,
            Err(error) => {
                eprintln!("smalti: {error:#}");
                if self.options.json {
                    self.options.print("", &json!({ "input": name, "error": format!("{error:#}") }))?;
                }
                return Ok(false);
            }
        };
        let checksum = whole.finalize();
        let mut report = session.report(name, checksum);
        report["outputs"] = files.iter().map(|file| file.display().to_string()).collect();
        report["frame_checksums"] = frames.iter().map(|checksum| format!("{checksum:08x}")).collect();
        let saved = match &files[..] {
            [] => name.to_owned(),
            [file] => file.display().to_string(),
            [first, .., last] => format!("{} to {}", first.display(), last.display()),
        };
        let mismatch = expected.filter(|&expected| expected != checksum);
        if let Some(expected) = mismatch {
            let error = format!("{name}: the checksum is {checksum:08x}, and {expected:08x} was expected");
            eprintln!("smalti: {error}");
            report["error"] = error.into();
        }
        self.options.print(&format!("{checksum:08x}  {saved}"), &report)?;
        Ok(mismatch.is_none())
    }
}

fn save(picture: &Picture, path: &Path) -> anyhow::Result<()> {
    picture.save(path).with_context(|| cannot_write(path))
}

/// An animated PNG that loops for ever.
fn animate(
    mut pictures: impl Iterator<Item = anyhow::Result<Picture>>,
    count: u32,
    fps: u16,
) -> anyhow::Result<Vec<u8>> {
    let (first, mut bytes) = (pictures.next().context("there are no frames")??, Vec::new());
    let mut encoder = first.png_encoder(&mut bytes);
    encoder.set_animated(count, 0)?;
    encoder.set_frame_delay(1, fps)?;
    let mut png = encoder.write_header()?;
    for picture in [Ok(first)].into_iter().chain(pictures) {
        picture?.write_png_frame(&mut png)?;
    }
    png.finish()?;
    Ok(bytes)
}

/// The start of the message for a file that could not be saved.
pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn parse_frames(text: &str) -> anyhow::Result<Range<u32>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let numbers = first.parse::<u32>().ok().zip(last.parse::<u32>().ok()).filter(|(first, last)| first <= last);
    let (first, last) = numbers.context("expected a frame's number, or the first and the last, such as 0-29")?;
    Ok(first..last.saturating_add(1))
}

fn parse_checksum(text: &str) -> anyhow::Result<u32> {
    u32::from_str_radix(text, 16).ok().filter(|_| text.len() == 8).context("expected eight hexadecimal digits")
}
