//! What a traced frame would take on more cores.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;
use serde::Deserialize;

use crate::median;

/// Simulate more cores from the job times that `smalti bench --trace` wrote
///
/// Each stage's jobs go, in their recorded order, to the core that is free first, and a stage starts when the one
/// before has ended. Time in which no job ran stays serial. Shared caches and memory bandwidth are not modelled.
#[derive(Args)]
pub struct Simulate {
    /// Trace files
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// The numbers of cores
    #[arg(long, value_name = "N,...", value_delimiter = ',', default_value = "2,4,8,16")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    cores: Vec<u16>,
}

#[derive(Deserialize)]
struct Trace {
    #[serde(rename = "traceEvents")]
    events: Vec<Event>,
}

/// Times are in microseconds.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    name: String,
    ph: String,
    tid: u32,
    ts: f64,
    dur: f64,
    args: Place,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Place {
    frame: u32,
}

/// Jobs that may run together.
struct Stage {
    name: String,
    /// Each job's time, with the time that its core took to fetch it.
    jobs: Vec<f64>,
}

struct Frame {
    start: f64,
    end: f64,
    stages: Vec<Stage>,
    /// The time between stages.
    idle: f64,
}

impl Frame {
    fn new(mut events: Vec<Event>) -> Self {
        events.sort_by(|a, b| a.ts.total_cmp(&b.ts));
        let mut frame = Self { start: events[0].ts, end: events[0].ts, stages: Vec::new(), idle: 0.0 };
        for events in events.chunk_by(|a, b| a.name == b.name) {
            frame.idle += (events[0].ts - frame.end).max(0.0);
            let mut free_since = BTreeMap::new();
            let mut cost = |event: &Event| {
                let end = event.ts + event.dur;
                frame.end = frame.end.max(end);
                end - free_since.insert(event.tid, end).unwrap_or(event.ts)
            };
            frame.stages.push(Stage { name: events[0].name.clone(), jobs: events.iter().map(&mut cost).collect() });
        }
        frame
    }

    /// The time of the stages of this name.
    fn stage_time(&self, name: &str, cores: u16) -> f64 {
        let schedule = |stage: &Stage| {
            let mut loads = vec![0.0; cores.into()];
            for job in &stage.jobs {
                loads.iter_mut().min_by(|a, b| f64::total_cmp(a, b)).into_iter().for_each(|least| *least += job);
            }
            loads.into_iter().fold(0.0, f64::max)
        };
        self.stages.iter().filter(|stage| stage.name == name).map(schedule).sum()
    }
}

impl Simulate {
    /// Prints a table for each trace.
    pub fn run(self) -> anyhow::Result<()> {
        self.traces.iter().try_for_each(|path| self.report(path).with_context(|| path.display().to_string()))
    }

    fn report(&self, path: &Path) -> anyhow::Result<()> {
        let trace: Trace = serde_json::from_slice(&std::fs::read(path)?).context("not a trace")?;
        let mut by_frame = BTreeMap::<_, Vec<_>>::new();
        for event in trace.events.into_iter().filter(|event| event.ph == "X") {
            by_frame.entry(event.args.frame).or_default().push(event);
        }
        let frames: Vec<_> = by_frame.into_values().map(Frame::new).collect();
        ensure!(!frames.is_empty(), "the trace has no jobs");
        let mut names = Vec::new();
        for stage in frames.iter().flat_map(|frame| &frame.stages) {
            names.extend((!names.contains(&&stage.name)).then_some(&stage.name));
        }
        let gaps = frames.windows(2).map(|pair| (pair[1].start - pair[0].end).max(0.0));
        let serial = median(frames.iter().map(|frame| frame.idle)) + if frames.len() > 1 { median(gaps) } else { 0.0 };
        let parts = |cores| -> Vec<f64> {
            let stage = |name: &&String| median(frames.iter().map(|frame| frame.stage_time(name, cores)));
            names.iter().map(stage).chain([serial]).map(|microseconds| microseconds / 1e3).collect()
        };

        println!("{}: simulated from {} frames; median milliseconds", path.display(), frames.len());
        let headings: String = names.iter().map(|name| format!("{name:>10}")).collect();
        println!("cores  speed-up     frame{headings}   between");
        let alone: f64 = parts(1).iter().sum();
        for cores in [1].into_iter().chain(self.cores.iter().copied().filter(|&cores| cores > 1)) {
            let parts = parts(cores);
            let (total, columns): (f64, String) =
                (parts.iter().sum(), parts.iter().map(|part| format!("{part:>10.3}")).collect());
            println!("{cores:>5}{:>9.2}x{total:>10.3}{columns}", alone / total);
        }
        Ok(())
    }
}
