//! What a traced frame would take on more cores.

use std::collections::BTreeMap;
use std::iter::repeat;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;
use serde::Deserialize;

use crate::median;

/// Simulate more cores from the job times that `smalti bench --trace` wrote
///
/// Each job takes its median time over the frames. A stage's jobs go, in their recorded order, to the core that
/// is free first, and a stage starts when the one before has ended. Time in which no job ran stays serial.
/// Shared caches and memory bandwidth are not modelled.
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
    index: u32,
}

/// A frame in which everything takes its median time over the trace, so that no interruption of the host counts.
struct TypicalFrame {
    /// The name of each stage, and the times of its jobs in the order in which they start.
    stages: Vec<(String, Vec<f64>)>,
    /// The time between stages and between frames.
    between: f64,
}

/// One job's measurements, from each frame that has it.
#[derive(Default)]
struct Samples {
    /// Its time, with the time that its core took to fetch it.
    costs: Vec<f64>,
    /// Its place in its stage.
    ranks: Vec<f64>,
}

impl TypicalFrame {
    fn new(frames: &mut [Vec<Event>]) -> Self {
        let mut stages = BTreeMap::<(usize, &str), BTreeMap<(u32, u32), Samples>>::new();
        let (mut within, mut before, mut end) = (Vec::new(), Vec::new(), None::<f64>);
        frames.iter_mut().for_each(|events| events.sort_by(|a, b| a.ts.total_cmp(&b.ts)));
        for events in &*frames {
            before.extend(end.map(|end| (events[0].ts - end).max(0.0)));
            let (mut idle, mut last) = (0.0, events[0].ts);
            for (place, events) in events.chunk_by(|a, b| a.name == b.name).enumerate() {
                idle += (events[0].ts - last).max(0.0);
                let jobs = stages.entry((place, &events[0].name)).or_default();
                let (mut free_since, mut repeats) = (BTreeMap::new(), BTreeMap::new());
                for (rank, Event { tid, ts, dur, args, .. }) in events.iter().enumerate() {
                    let turn = *repeats.entry(args.index).and_modify(|turn| *turn += 1).or_default();
                    let job = jobs.entry((args.index, turn)).or_default();
                    job.costs.push(ts + dur - free_since.insert(tid, ts + dur).unwrap_or(*ts));
                    job.ranks.push(rank as f64);
                    last = last.max(ts + dur);
                }
            }
            within.push(idle);
            end = Some(last);
        }
        let typical = |((_, name), jobs): ((_, &str), BTreeMap<_, Samples>)| {
            let cost = |costs: Vec<f64>| median(costs.into_iter().chain(repeat(0.0)).take(frames.len()));
            let mut jobs: Vec<_> = jobs.into_values().map(|job| (median(job.ranks), cost(job.costs))).collect();
            jobs.sort_by(|a, b| a.0.total_cmp(&b.0));
            (name.to_owned(), jobs.into_iter().map(|(_, cost)| cost).collect())
        };
        let between = median(within) + if before.is_empty() { 0.0 } else { median(before) };
        Self { stages: stages.into_iter().map(typical).collect(), between }
    }

    /// The milliseconds of each stage, and then of what lies between them.
    fn on(&self, cores: u16) -> Vec<f64> {
        let schedule = |(_, jobs): &(_, Vec<f64>)| {
            let mut loads = vec![0.0; cores.into()];
            for job in jobs {
                loads.iter_mut().min_by(|a, b| f64::total_cmp(a, b)).into_iter().for_each(|least| *least += job);
            }
            loads.into_iter().fold(0.0, f64::max)
        };
        self.stages.iter().map(schedule).chain([self.between]).map(|microseconds| microseconds / 1e3).collect()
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
        let mut frames: Vec<_> = by_frame.into_values().collect();
        ensure!(!frames.is_empty(), "the trace has no jobs");
        let frame = TypicalFrame::new(&mut frames);

        println!("{}: simulated from {} frames, in milliseconds", path.display(), frames.len());
        let headings: String = frame.stages.iter().map(|(name, _)| format!("{name:>10}")).collect();
        println!("cores  speed-up     frame{headings}   between");
        let alone: f64 = frame.on(1).iter().sum();
        for cores in [1].into_iter().chain(self.cores.iter().copied().filter(|&cores| cores > 1)) {
            let parts = frame.on(cores);
            let (total, columns): (f64, String) =
                (parts.iter().sum(), parts.iter().map(|part| format!("{part:>10.3}")).collect());
            println!("{cores:>5}{:>9.2}x{total:>10.3}{columns}", alone / total);
        }
        Ok(())
    }
}
