//! Measures frames: how long they take, how busy each core is, and which core drew each tile.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU8, AtomicU64};

use smalti_render::{Executor, JobRecord, Stage};

use crate::Machine;

pub const MOST_CORES: usize = 64;
/// Enough for a picture of 8192 by 8192 pixels.
const MOST_TILES: usize = 128 * 128;

/// Means over some frames.
#[derive(Clone, Default)]
pub struct Reading {
    /// The time that a frame took to make.
    pub frame_ns: u64,
    pub frames_a_second: u64,
    /// The share of the time that each core spent on jobs, in percent.
    pub loads: heapless::Vec<u8, MOST_CORES>,
}

/// The machine's executor, watched.
pub struct Meter<'a> {
    machine: &'a dyn Machine,
    busy_ns: [AtomicU64; MOST_CORES],
    tile_cores: [AtomicU8; MOST_TILES],
    /// Whether to note which core draws each tile.
    pub watches_tiles: bool,
    since_ns: u64,
    frames: u64,
    frames_ns: u64,
}

impl<'a> Meter<'a> {
    pub fn new(machine: &'a dyn Machine) -> Self {
        Self {
            machine,
            busy_ns: [const { AtomicU64::new(0) }; MOST_CORES],
            tile_cores: [const { AtomicU8::new(0) }; MOST_TILES],
            watches_tiles: false,
            since_ns: machine.now_ns(),
            frames: 0,
            frames_ns: 0,
        }
    }

    /// Notes a frame that took `duration_ns` to make.
    pub fn count_frame(&mut self, duration_ns: u64) {
        self.frames += 1;
        self.frames_ns += duration_ns;
    }

    /// The time since the last reading or restart.
    pub fn elapsed_ns(&self) -> u64 {
        self.now_ns() - self.since_ns
    }

    /// Sums up the frames since the last reading or restart.
    pub fn peek(&self) -> Reading {
        let elapsed_ns = self.elapsed_ns().max(1);
        let load = |busy_ns: &AtomicU64| (busy_ns.load(Relaxed) * 100 / elapsed_ns).min(100) as u8;
        Reading {
            frame_ns: self.frames_ns / self.frames.max(1),
            frames_a_second: (self.frames * 1_000_000_000 + elapsed_ns / 2) / elapsed_ns,
            loads: self.busy_ns.iter().take(self.workers()).map(load).collect(),
        }
    }

    /// Sums them up, and starts again.
    pub fn read(&mut self) -> Reading {
        let reading = self.peek();
        self.restart();
        reading
    }

    /// Forgets everything so far, such as a time of rest.
    pub fn restart(&mut self) {
        self.busy_ns.iter_mut().for_each(|busy_ns| *busy_ns.get_mut() = 0);
        (self.since_ns, self.frames, self.frames_ns) = (self.now_ns(), 0, 0);
    }

    /// The core that last drew each tile, in rows from the top left.
    pub fn tile_cores(&self) -> impl Iterator<Item = u8> {
        self.tile_cores.iter().map(|core| core.load(Relaxed))
    }
}

impl Executor for Meter<'_> {
    fn workers(&self) -> usize {
        self.machine.executor().workers()
    }

    fn run(&self, task: &(dyn Fn(usize) + Sync)) {
        self.machine.executor().run(&|worker| {
            let start_ns = self.now_ns();
            task(worker);
            self.busy_ns[self.machine.core_index() % MOST_CORES].fetch_add(self.now_ns() - start_ns, Relaxed);
        });
    }

    fn now_ns(&self) -> u64 {
        self.machine.now_ns()
    }

    fn is_tracing(&self) -> bool {
        self.watches_tiles
    }

    fn record(&self, job: JobRecord) {
        if let (Stage::Tile, Some(core)) = (job.stage, self.tile_cores.get(job.index as usize)) {
            core.store(self.machine.core_index() as u8, Relaxed);
        }
    }
}
