//! The comparison itself: each scene on both renderers, in turn, on the same cores.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};
use smalti::{Machine, MachineOptions, Picture};
use smalti_import::Model;

use crate::agreement::Agreement;
use crate::{llvmpipe, name_of, ours, scenes};

/// Frames that each renderer draws before the timed ones.
pub const WARM_UP: u32 = 3;

/// How surfaces are shaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
pub enum Look {
    /// Colours and textures as they are
    Unlit,
    /// Light at each vertex
    Gouraud,
    /// Light and a highlight at each pixel
    Phong,
    /// A user's shader, in Rust and in GLSL; on the host only
    Custom,
}

/// What both renderers are asked to do.
#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    /// The name of a generated scene, or a model file.
    pub scene: PathBuf,
    /// What a generated scene is made from.
    pub seed: u64,
    /// Width and height.
    pub size: (u32, u32),
    /// The shading.
    pub look: Look,
    /// How many frames are timed.
    pub frames: u32,
}

impl Task {
    /// Generates or reads the scene.
    pub fn model(&self) -> anyhow::Result<Model> {
        match scenes::Name::from_str(&self.scene.to_string_lossy(), false) {
            Ok(name) => Ok(name.generate(self.seed)),
            Err(_) => Ok(smalti_import::load(&self.scene)?),
        }
    }

    /// A picture of this task's size.
    pub fn picture(&self, rgb: Vec<u8>) -> Picture {
        Picture { width: self.size.0, height: self.size.1, rgb, alpha: None }
    }
}

/// One renderer's result.
pub struct Timing {
    /// The median frame.
    pub milliseconds: f64,
    /// What it drew.
    pub picture: Picture,
    /// What drew, and with which settings.
    pub renderer: String,
}

/// One line of `--json`.
#[derive(Serialize)]
struct Report<'a> {
    scene: &'a str,
    series: &'a str,
    ratio: f64,
    smalti_ms: f64,
    llvmpipe_ms: f64,
    llvmpipe: &'a str,
    psnr: f64,
    agree: bool,
}

/// The options of the comparison.
#[derive(Args)]
pub struct Compare {
    /// Model files, or any of cube, blocks, hall, dense, crowd, foliage and particles [default: all of those]
    #[arg(value_name = "SCENE")]
    scenes: Vec<PathBuf>,
    /// What generated scenes are made from
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Width and height in pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = parse_size)]
    size: (u32, u32),
    /// How surfaces are shaded
    #[arg(long, value_enum, default_value = "gouraud")]
    shading: Look,
    /// How many frames to time
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=1000))]
    frames: u32,
    /// Save both renderers' pictures in this folder
    #[arg(long, value_name = "FOLDER")]
    pictures: Option<PathBuf>,
    /// Print one line of JSON for each scene
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    machine: MachineOptions,
}

impl Compare {
    /// Prints a row for each scene as it ends. Fails if any two pictures differ.
    pub fn run(mut self) -> anyhow::Result<()> {
        ensure!(
            self.shading != Look::Custom || self.machine.machine == Machine::Host,
            "--shading custom needs --machine host"
        );
        if self.scenes.is_empty() {
            self.scenes = scenes::Name::value_variants().iter().map(|&name| name_of(name).into()).collect();
        }
        let cores = self.machine.core_count();
        pin(cores as usize)?;
        let (mut ratios, mut differing) = (Vec::new(), Vec::new());
        for scene in &self.scenes {
            let task = Task {
                scene: scene.clone(),
                seed: self.seed,
                size: self.size,
                look: self.shading,
                frames: self.frames,
            };
            let name = scene.file_name().unwrap_or_default().to_string_lossy();
            let ours = ours::time(&task, &self.machine)?;
            let theirs = llvmpipe::time(&task, cores)?;
            let (ratio, agreement) =
                (theirs.milliseconds / ours.milliseconds, Agreement::of(&theirs.picture, &ours.picture));
            self.save(&name, [("smalti", &ours), ("llvmpipe", &theirs)])?;
            let series =
                format!("{}, {}x{}, {}, {cores} cores", ours.renderer, self.size.0, self.size.1, name_of(self.shading));
            let report = Report {
                scene: &name,
                series: &series,
                ratio,
                smalti_ms: ours.milliseconds,
                llvmpipe_ms: theirs.milliseconds,
                llvmpipe: &theirs.renderer,
                psnr: agreement.psnr,
                agree: agreement.holds(),
            };
            self.print(&report, ratios.is_empty())?;
            ratios.push(ratio);
            differing.extend((!agreement.holds()).then(|| format!("{name} ({agreement})")));
        }
        if !self.json && ratios.len() > 1 {
            let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
            println!("{:<40}{mean:>7.2}x", "geometric mean");
        }
        ensure!(differing.is_empty(), "the pictures differ: {}; see them with --pictures", differing.join(", "));
        Ok(())
    }

    fn print(&self, report: &Report<'_>, is_first: bool) -> anyhow::Result<()> {
        if self.json {
            println!("{}", serde_json::to_string(report)?);
            return Ok(());
        }
        let Report { scene, series, ratio, smalti_ms, llvmpipe_ms, llvmpipe, psnr, agree } = report;
        if is_first {
            println!("Smalti on {series}; median of {} frames", self.frames);
            println!(
                "{:<16}{:>11}{:>13}{:>8}  {:<15}  native peer",
                "scene", "Smalti ms", "llvmpipe ms", "ratio", "pictures"
            );
        }
        let verdict = if *agree { "agree" } else { "DIFFER" };
        println!(
            "{scene:<16}{smalti_ms:>11.2}{llvmpipe_ms:>13.2}{ratio:>7.2}x  {verdict:<7}{psnr:>5.1} dB  {llvmpipe}"
        );
        Ok(())
    }

    fn save(&self, scene: &str, timings: [(&str, &Timing); 2]) -> anyhow::Result<()> {
        let Some(folder) = &self.pictures else { return Ok(()) };
        timings.into_iter().try_for_each(|(renderer, timing)| {
            let path = folder.join(format!("{scene}-{renderer}.png"));
            let saved = std::fs::create_dir_all(folder).and_then(|()| timing.picture.save(&path));
            saved.with_context(|| format!("cannot write {}", path.display()))
        })
    }
}

fn parse_size(text: &str) -> anyhow::Result<(u32, u32)> {
    let (width, height) = text.split_once('x').context("expected a width and a height, such as 1920x1080")?;
    Ok((width.parse()?, height.parse()?))
}

/// Confines this process and all that it starts to `cores` processors. llvmpipe would use one more, for geometry.
#[cfg(target_os = "linux")]
fn pin(cores: usize) -> anyhow::Result<()> {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
    let (allowed, mut chosen) = (sched_getaffinity(None)?, CpuSet::new());
    ensure!(cores <= allowed.count() as usize, "--cores {cores}, but this computer lends only {}", allowed.count());
    (0..CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu)).take(cores).for_each(|cpu| chosen.set(cpu));
    Ok(sched_setaffinity(None, &chosen)?)
}

#[cfg(not(target_os = "linux"))]
fn pin(_cores: usize) -> anyhow::Result<()> {
    anyhow::bail!("the comparison runs only on Linux")
}
