//! Timing Mesa's llvmpipe at its best.
//!
//! Mesa reads its settings from the environment once, and some crash it, so each runs in a process of its own.

mod context;
mod glsl;
mod layout;

use std::io::Write;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, ensure};

use crate::agreement::Agreement;
use crate::compare::{Task, Timing, WARM_UP};
use crate::median;
use context::Renderer;
use layout::Layout;

/// llvmpipe bins on the calling thread and rasterizes only at a flush, so flushing early lets the two overlap.
const FLUSHES: [usize; 3] = [1, 4, 16];

/// Returns the fastest of the settings that draw the same picture as Mesa's defaults.
pub fn time(task: &Task, cores: u32) -> anyhow::Result<Timing> {
    let mut best = trial(task, cores, None)?;
    #[cfg(target_arch = "x86_64")]
    let wide = is_x86_feature_detected!("avx512bw").then_some(512);
    #[cfg(not(target_arch = "x86_64"))]
    let wide = None;
    // On one core, no thread at all can beat one.
    let threads = if cores == 1 { &[1, 0][..] } else { &[cores] };
    let widths = [None].into_iter().chain(wide.map(Some));
    let settings = threads.iter().flat_map(|&threads| widths.clone().map(move |bits| (threads, bits)));
    let usual = best.picture.clone();
    for other in settings.skip(1).filter_map(|(threads, bits)| trial(task, threads, bits).ok()) {
        if other.milliseconds < best.milliseconds && Agreement::of(&usual, &other.picture).holds() {
            best = other;
        }
    }
    Ok(best)
}

fn trial(task: &Task, threads: u32, bits: Option<u32>) -> anyhow::Result<Timing> {
    let output = Command::new(std::env::current_exe()?)
        .args(["llvmpipe", &serde_json::to_string(task)?])
        .envs([
            ("LIBGL_ALWAYS_SOFTWARE", "1"),
            ("GALLIUM_DRIVER", "llvmpipe"),
            ("LP_NUM_THREADS", &threads.to_string()),
        ])
        .envs(bits.map(|bits| ("LP_NATIVE_VECTOR_WIDTH", bits.to_string())))
        // llvmpipe frees its bins after every frame. Unless glibc keeps the pages, it faults them all in again.
        .envs([("MALLOC_TRIM_THRESHOLD_", "1073741824"), ("MALLOC_MMAP_THRESHOLD_", "33554432")])
        .output()?;
    let complaint = String::from_utf8_lossy(&output.stderr).replace("smalti-bench: ", "");
    ensure!(output.status.success(), "llvmpipe failed ({}): {}", output.status, complaint.trim());
    let mut parts = output.stdout.splitn(2, |&byte| byte == b'\n');
    let (milliseconds, renderer): (f64, String) = serde_json::from_slice(parts.next().unwrap_or_default())?;
    let picture = task.picture(parts.next().context("llvmpipe gave no picture")?.to_vec());
    Ok(Timing { milliseconds, picture, renderer: format!("{renderer}, {threads} threads") })
}

/// Times one setting in this process. Prints a line of JSON, and then the picture's RGB bytes.
pub fn run_trial(task: &str) -> anyhow::Result<()> {
    let task: Task = serde_json::from_str(task)?;
    let layout = Layout::new(task.model()?, task.size.0 as f32 / task.size.1 as f32);
    let renderer = Renderer::new(&layout, task.size, task.look)?;
    let frame = |flushes| {
        let start = Instant::now();
        renderer.draw(&layout.visible(), flushes);
        start.elapsed().as_secs_f64() * 1e3
    };
    (0..WARM_UP).for_each(|_| _ = frame(1));
    let tries = (0..task.frames.min(3)).flat_map(|_| FLUSHES).map(|flushes| (frame(flushes), flushes));
    let flushes = tries.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(1, |(_, flushes)| flushes);
    let milliseconds = median((0..task.frames).map(|_| frame(flushes)));
    let mut out = std::io::stdout().lock();
    writeln!(out, "{}", serde_json::to_string(&(milliseconds, format!("{}, {flushes} flushes", renderer.name())))?)?;
    Ok(out.write_all(&renderer.read())?)
}
