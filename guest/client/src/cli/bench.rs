//! `smalti bench`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use clap::Args;
use serde_json::{Value, json};
use smalti::output::Output;
use smalti::{Content, View};
use smalti_protocol::limits;
use smalti_protocol::reply::{FrameStats, Job};
use smalti_protocol::request::Draw;

use super::render::cannot_write;
use super::session::{BuiltIn, DrawOptions, Session};

const EXAMPLES: &str = "Examples:
  smalti bench model.glb --frames 100
  smalti bench model.glb --machine host --size 1920x1080 --lanes avx2 --json
  smalti bench --scene world --cores 2
  smalti bench model.glb --frames 3 --trace jobs.json";

/// Frames drawn before the timed ones, while caches fill and an emulator translates the code.
const WARM_UP: u32 = 3;
/// Frames go in runs of about this long: one request a frame would disturb them, and a hang must still be noticed.
const RUN_NS: u64 = 500_000_000;
/// Room for the traced jobs of one frame. The largest picture has 16,384 tiles.
const JOBS_PER_FRAME: u32 = 1 << 16;

/// Time the frames of a scene
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Bench {
    /// A model file or a scene pack [default: the built-in scene]
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,
    /// How many frames to time [default: 20, or 300 along the world's walk]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    frames: Option<u32>,
    /// Write each core's jobs in Chrome's trace format
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    options: DrawOptions,
}

#[derive(Default)]
struct Measurements {
    frames: Vec<FrameStats>,
    jobs: Vec<Job>,
    upload: Duration,
    /// From the client's side, for a request that moves the camera and draws, less the frame itself.
    request_overhead: Duration,
    primitives: u64,
    checksum: u32,
}

impl Bench {
    /// Times the frames and reports.
    pub fn run(self) -> anyhow::Result<ExitCode> {
        if let Some(path) = &self.trace {
            Output::create(path).with_context(|| cannot_write(path))?;
        }
        let (session, content, read) = thread::scope(|scope| {
            let start = Instant::now();
            let (options, file) = (&self.options, self.file.as_deref());
            let reader = scope.spawn(move || (options.content(file), start.elapsed()));
            let session = Session::start(options);
            let (content, read) = reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            (session, content, read)
        });
        let (content, mut session, name) = (content?, session?, self.options.name(self.file.as_deref()));
        content.warnings().iter().for_each(|text| eprintln!("smalti: warning: {text}"));
        let measured =
            self.measure(&mut session, &content).map_err(|error| session.diagnose(error).context(name.clone()))?;
        if let Some(path) = &self.trace {
            Output::write(path, chrome_trace(&measured.jobs).as_bytes()).with_context(|| cannot_write(path))?;
        }

        let mut report = session.report(&name, measured.checksum);
        let bytes = content.pack().map_or(0, |pack| size_of_val(pack.words()));
        let sorted = |part: fn(&FrameStats) -> u64| {
            let mut values = Vec::from_iter(measured.frames.iter().map(part));
            values.sort_unstable();
            values
        };
        let median = |part| middle(&sorted(part));
        let times = sorted(|frame| frame.frame_ns);
        let figures = json!({
            "frames": times.len(),
            "frame_ms_median": milliseconds(middle(&times)),
            "frame_ms_mean": milliseconds(times.iter().sum::<u64>() / times.len() as u64),
            "frame_ms_min": milliseconds(times[0]),
            "frame_ms_max": milliseconds(times[times.len() - 1]),
            "plan_ms": milliseconds(median(|frame| frame.plan_ns)),
            "geometry_ms": milliseconds(median(|frame| frame.geometry_ns)),
            "tiles_ms": milliseconds(median(|frame| frame.tiles_ns)),
            "present_ms": milliseconds(median(|frame| frame.present_ns)),
            "primitives": measured.primitives,
            "primitives_drawn": median(|frame| frame.primitives),
            "read_ms": milliseconds(read.as_nanos() as u64),
            "upload_ms": milliseconds(measured.upload.as_nanos() as u64),
            "upload_bytes": bytes,
            "request_ms": milliseconds(measured.request_overhead.as_nanos() as u64),
        });
        if let (Value::Object(report), Value::Object(figures)) = (&mut report, figures) {
            report.extend(figures);
        }
        self.options.print(&summary(&report), &report)?;
        Ok(ExitCode::SUCCESS)
    }

    fn measure(&self, session: &mut Session<'_>, content: &Content) -> anyhow::Result<Measurements> {
        let (options, picture) = (&self.options, session.picture);
        let guest = session.guest(Some(content))?;
        let start = Instant::now();
        let info = guest.load(content)?;
        let mut measured = Measurements { upload: start.elapsed(), primitives: info.primitives, ..Default::default() };

        let is_walk = options.scene == Some(BuiltIn::World);
        let count = self.frames.unwrap_or(if is_walk { 300 } else { 20 });
        let timeline = options.time.timeline(content, &info, Some(count))?;
        let timeline = if is_walk { timeline.running(options.time.fps) } else { timeline };
        let camera = options.camera.request(content, None)?;
        let view = |frame| View { picture, camera, pose: timeline.pose(frame) };

        let (mut frame_ns, mut overheads) = (0, Vec::new());
        for _ in 0..WARM_UP {
            let start = Instant::now();
            let frames = guest.draw(&view(0), &Draw { frames: 1, traced_jobs: 0 })?;
            frame_ns = frames.first().context("the guest drew nothing")?.frame_ns;
            overheads.push(start.elapsed().saturating_sub(Duration::from_nanos(frame_ns)));
        }
        measured.request_overhead = overheads.into_iter().min().unwrap_or_default();

        let traced = if self.trace.is_some() { JOBS_PER_FRAME } else { 0 };
        let longest = if traced > 0 { 16 } else { limits::FRAMES };
        let run = (RUN_NS / frame_ns.max(1)).clamp(1, longest.into()) as u32;
        for first in (0..count).step_by(run as usize) {
            let frames = run.min(count - first);
            measured.frames.extend(guest.draw(&view(first), &Draw { frames, traced_jobs: frames * traced })?);
            if traced > 0 {
                let (trace, jobs) = guest.trace()?;
                ensure!(trace.dropped == 0, "a frame has more than {JOBS_PER_FRAME} jobs, too many to trace");
                measured.jobs.extend(jobs.into_iter().map(|job| Job { frame: first + job.frame, ..job }));
            }
        }
        ensure!(measured.frames.len() == count as usize, "the guest drew another number of frames than was asked for");
        measured.checksum = match picture.background[3] {
            u8::MAX => guest.checksum()?,
            _ => guest.picture(true)?.checksum(),
        };
        Ok(measured)
    }
}

fn middle(sorted: &[u64]) -> u64 {
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

fn milliseconds(nanoseconds: u64) -> f64 {
    (nanoseconds / 100) as f64 / 1e4
}

fn summary(report: &Value) -> String {
    let text = |key: &str| report[key].as_str().map_or_else(|| report[key].to_string(), str::to_owned);
    let time = |key: &str| report[key].as_f64().unwrap_or_default();
    let frame = time("frame_ms_median");
    let stages = ["plan", "geometry", "tiles", "present"]
        .map(|stage| format!("  {stage:<9}{:>9.2} ms\n", time(&format!("{stage}_ms"))));
    let [input, width, height, machine, cores, lanes, frames, drawn, primitives, checksum] = [
        "input",
        "width",
        "height",
        "machine",
        "cores",
        "lanes",
        "frames",
        "primitives_drawn",
        "primitives",
        "checksum",
    ]
    .map(text);
    format!(
        "{input} at {width}x{height} on {machine}: {cores} cores, {lanes} lanes\n\
         frame      {frame:>9.2} ms  ({:.1} a second; median of {frames}, from {:.2} to {:.2})\n{}\
         primitives {drawn:>9} drawn of {primitives}\n\
         loading    {:>9.2} ms to read, {:.2} ms to upload\n\
         checksum    {checksum}",
        1e3 / frame,
        time("frame_ms_min"),
        time("frame_ms_max"),
        stages.concat(),
        time("read_ms"),
        time("upload_ms"),
    )
}

/// One complete event for each job, with a thread for each core and times in microseconds from the first job.
fn chrome_trace(jobs: &[Job]) -> String {
    let origin = jobs.iter().map(|job| job.start_ns).min().unwrap_or(0);
    let cores = jobs.iter().map(|job| job.core).collect::<std::collections::BTreeSet<_>>();
    let names = cores.into_iter().map(|core| {
        json!({ "name": "thread_name", "ph": "M", "pid": 0, "tid": core, "args": { "name": format!("core {core}") } })
    });
    let events = jobs.iter().map(|job| {
        json!({
            "name": Job::STAGES.get(job.stage as usize),
            "ph": "X",
            "pid": 0,
            "tid": job.core,
            "ts": (job.start_ns - origin) as f64 / 1e3,
            "dur": job.end_ns.saturating_sub(job.start_ns) as f64 / 1e3,
            "args": { "frame": job.frame, "index": job.index },
        })
    });
    let lines = Vec::from_iter(names.chain(events).map(|event| event.to_string()));
    format!("{{\"traceEvents\":[\n{}\n]}}\n", lines.join(",\n"))
}
