//! A frame from start to end: geometry on all cores, then tiles on all cores.
//!
//! If the pool fills, the pass is cut at the first run that did not fit. Everything before the cut is drawn, the tiles'
//! canvases are kept, and the next pass starts at the cut. With too few canvases for that, the picture is split into
//! regions that each go through all the geometry.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::executor::SpinMutex;

use super::bins::{Bin, Bins, Pool};
use super::canvas::{Canvas, Content, block_size};
use super::geometry::{Geometer, Scene};
use super::plan::Plan;
use super::shares::Share;
use super::stamp::most_stamps;
use super::tile_job::{Binned, Lists, TileJob};
use super::view::Lookout;
use super::windows::{Window, dealt_windows, tile_areas, windows};
use super::{Budget, TILE_BITS};
use crate::executor::next_of;
use crate::mesh::CLUSTER_SIZE;
use crate::rect::Area;
use crate::shader::pack_color;
use crate::{Arena, Backend, Error, Executor, Frame, JobRecord, Rect, Stage, Stats, Surface};

const NO_CUT: u32 = u32::MAX;

/// Where finished tiles go.
pub(crate) enum Destination<'d, 's> {
    /// Each job writes its own.
    Surface(&'d mut Surface<'s>),
    /// The calling core hands each one over, until this returns false.
    Tiles(&'d mut dyn FnMut(Area, &Canvas) -> bool),
}

/// Why a region was not finished.
enum Stop {
    TooLarge,
    Refused,
}

/// One worker's lists, and its own room to sort a tile's entries in.
type Desk<'m> = (Lists<'m>, &'m mut [u8]);

/// What stays the same throughout a frame.
struct Setting<'f> {
    frame: &'f Frame<'f>,
    plan: Plan<'f>,
    lookout: Lookout,
    budget: Budget,
    backend: Backend,
    content: Content,
    cores: &'f dyn Executor,
    is_tracing: bool,
    tiles_across: i32,
    desks: &'f [SpinMutex<Option<Desk<'f>>>],
}

struct Passes<'f, 'd, 's> {
    setting: Setting<'f>,
    canvases: &'f mut [Canvas],
    shares: &'f mut [Share],
    pool: &'f mut [u8],
    destination: Destination<'d, 's>,
    stats: Stats,
}

pub(crate) fn render(
    frame: &Frame<'_>,
    [width, height]: [u32; 2],
    content: Content,
    backend: Backend,
    cores: &dyn Executor,
    memory: &mut [u8],
    destination: Destination<'_, '_>,
) -> Result<Stats, Error> {
    let (start_ns, is_tracing, capacity) = (cores.now_ns(), cores.is_tracing(), memory.len());
    let full = || {
        let attributes = frame.draws.iter().map(|draw| draw.material.needs().attributes()).max().unwrap_or(0);
        Error::Full {
            what: "the workspace",
            needed: Budget::minimum(backend, frame.samples, frame.draws.len(), attributes),
            capacity,
        }
    };
    frame.camera.validate()?;
    let mut arena = Arena::new(memory);
    let plan = Plan::new(frame.draws, &frame.camera, arena.plain(frame.draws.len()).ok_or_else(full)?)?;
    let picture = Rect::new(0, 0, width, height);
    let tiles = Area::from(picture).cells(TILE_BITS);
    let budget = Budget::new(arena.remaining(), backend, frame.samples, cores.workers(), tiles.count());
    let canvases = arena.plain(budget.kept_tiles * frame.samples.count()).ok_or_else(full)?;
    let shares = arena.filled(budget.workers, |_| Share::default()).ok_or_else(full)?;
    let desks = arena.filled(budget.workers, |_| SpinMutex::new(None)).ok_or_else(full)?;
    for desk in desks.iter_mut() {
        let (small, stamps) = (
            arena.plain(budget.is_roomy.into()).ok_or_else(full)?.first_mut(),
            arena.plain(budget.stamps).ok_or_else(full)?,
        );
        let settled = arena.plain(most_stamps(block_size(backend))).ok_or_else(full)?;
        let batch = &mut arena.plain(1).ok_or_else(full)?[0];
        *desk.get_mut() =
            Some((Lists { small, batch, stamps, settled }, arena.plain(budget.sorting_bytes).ok_or_else(full)?));
    }

    let end_ns = cores.now_ns();
    if is_tracing {
        cores.record(JobRecord { stage: Stage::Plan, index: 0, worker: 0, start_ns, end_ns });
    }
    let stats = Stats { submitted: plan.primitives.into(), plan_ns: end_ns - start_ns, ..Stats::default() };
    let lookout = Lookout::new(&frame.camera, picture, frame.samples.spread());
    let setting = Setting {
        frame,
        plan,
        lookout,
        budget,
        backend,
        content,
        cores,
        is_tracing,
        tiles_across: tiles.width(),
        desks,
    };
    let mut passes = Passes { setting, canvases, shares, pool: arena.rest(), destination, stats };
    let region = Area::from(picture).within(frame.scissor);
    match if region.is_empty() { Ok(()) } else { passes.draw_or_split(region) } {
        Err(Stop::TooLarge) => Err(full()),
        Ok(()) | Err(Stop::Refused) => Ok(passes.stats),
    }
}

impl Passes<'_, '_, '_> {
    fn draw_or_split(&mut self, region: Area) -> Result<(), Stop> {
        let (tiles, budget) = (region.cells(TILE_BITS), self.setting.budget);
        let mut most = budget.binned_tiles;
        if tiles.count() <= most {
            match self.draw(region) {
                Err(Stop::TooLarge) if tiles.count() > 1 => most = budget.kept_tiles.min(tiles.count() / 2),
                outcome => return outcome,
            }
        }
        let across = tiles.width().min(most.min(i32::MAX as usize) as i32);
        let down = (most / across as usize) as i32;
        for top in (tiles.top..=tiles.bottom).step_by(down as usize) {
            for left in (tiles.left..=tiles.right).step_by(across as usize) {
                let part = Area { left, top, right: left + across - 1, bottom: top + down - 1 };
                self.draw_or_split(part.pixels(TILE_BITS).intersect(region))?;
            }
        }
        Ok(())
    }

    fn draw(&mut self, region: Area) -> Result<(), Stop> {
        let setting = &self.setting;
        let (frame, budget, cores) = (setting.frame, setting.budget, setting.cores);
        let (mut start, mut workers) = (0, budget.workers);
        while start != NO_CUT {
            let start_ns = cores.now_ns();
            let mut arena = Arena::new(self.pool);
            let bins = arena.filled(workers, |_| spin::Once::new()).ok_or(Stop::TooLarge)?;
            let pool = Pool::new(arena.rest(), workers);
            let scene = Scene {
                draws: frame.draws,
                plan: &setting.plan,
                lookout: &setting.lookout,
                backend: setting.backend,
                region,
                start,
            };
            let (cut, binned) = setting.bin(&scene, &pool, bins);
            let binned_ns = cores.now_ns();
            self.stats.passes += 1;
            self.stats.binned += u64::from(binned);
            self.stats.geometry_ns += binned_ns - start_ns;

            let is_whole = start == 0 && cut == NO_CUT;
            if (!is_whole && region.cells(TILE_BITS).count() > budget.kept_tiles) || (cut == start && workers == 1) {
                return Err(Stop::TooLarge);
            }
            if cut == start {
                // Workers with later clusters took the room that the first needed.
                workers = 1;
                continue;
            }
            let pass = Binned {
                pool: &pool,
                bins,
                cut,
                is_first: start == 0,
                is_last: cut == NO_CUT,
                backend: setting.backend,
                samples: frame.samples,
                content: setting.content,
                background: premultiplied(frame.background),
            };
            setting.draw_pass(&pass, region, self.canvases, self.shares, &mut self.destination)?;
            self.stats.tiles_ns += cores.now_ns() - binned_ns;
            start = cut;
        }
        Ok(())
    }
}

fn premultiplied([red, green, blue, alpha]: [u8; 4]) -> u32 {
    let scaled = |channel: u8| ((u32::from(channel) * u32::from(alpha) + 127) / 255) as u8;
    pack_color([scaled(red), scaled(green), scaled(blue), alpha])
}

/// A tile to draw: its place among the bins, its pixels, its kept canvases and its part of the surface.
type Assignment<'c, 's> = ((usize, Area), Option<&'c mut [Canvas]>, Option<Window<'s>>);

impl Setting<'_> {
    #[inline(always)]
    fn traced<R>(&self, stage: Stage, index: u32, worker: usize, job: impl FnOnce() -> R) -> R {
        let start_ns = if self.is_tracing { self.cores.now_ns() } else { 0 };
        let outcome = job();
        if self.is_tracing {
            self.cores.record(JobRecord { stage, index, worker: worker as u32, start_ns, end_ns: self.cores.now_ns() });
        }
        outcome
    }

    /// Runs the geometry jobs, and returns the cut and how many triangles were binned.
    fn bin<'p>(&self, scene: &Scene<'p>, pool: &Pool<'p>, bins: &[spin::Once<&'p [Bin<'p>]>]) -> (u32, u32) {
        let (first, end) = (scene.start / CLUSTER_SIZE as u32, self.plan.clusters);
        let batch_size = ((end - first) / (32 * bins.len() as u32)).clamp(1, 64);
        let (next, cut, binned) = (AtomicU32::new(0), AtomicU32::new(NO_CUT), AtomicU32::new(0));
        let task = |worker: usize| {
            let Some(published) = bins.get(worker) else { return };
            let mut geometer: Option<Geometer<'_, 'p>> = None;
            loop {
                let index = next.fetch_add(1, Relaxed);
                let clusters = first + index * batch_size..(first + (index + 1) * batch_size).min(end);
                let sequence = clusters.start.saturating_mul(CLUSTER_SIZE as u32).max(scene.start);
                if clusters.is_empty() || sequence >= cut.load(Relaxed) {
                    break;
                }
                if geometer.is_none() {
                    geometer =
                        Bins::new(pool, scene.region.cells(TILE_BITS)).ok().map(|bins| Geometer::new(scene, bins));
                }
                let stopped_at = geometer.as_mut().map_or(Some(sequence), |geometer| {
                    let outcome = self.traced(Stage::Geometry, index, worker, || geometer.batch(clusters));
                    outcome.err().map(|_| geometer.sequence)
                });
                if let Some(sequence) = stopped_at {
                    cut.fetch_min(sequence, Relaxed);
                    break;
                }
            }
            if let Some(geometer) = &mut geometer {
                binned.fetch_add(geometer.survivors.binned as u32, Relaxed);
                published.call_once(|| geometer.bins.finish());
            }
        };
        // Waking other cores costs more than one batch does.
        if end - first <= 1 {
            task(0)
        } else {
            self.cores.run(&task)
        }
        (cut.into_inner(), binned.into_inner())
    }

    fn draw_pass(
        &self,
        pass: &Binned<'_, '_>,
        region: Area,
        canvases: &mut [Canvas],
        shares: &mut [Share],
        destination: &mut Destination<'_, '_>,
    ) -> Result<(), Stop> {
        let (samples, mut tiles) = (pass.samples.count(), tile_areas(region).enumerate());
        match destination {
            Destination::Surface(surface) if pass.is_first && pass.is_last => {
                let deal = dealt_windows(surface, region, shares);
                let next = |worker| deal(worker).map(|(index, window)| ((index, window.area()), None, Some(window)));
                self.draw_tiles(pass, canvases, &next);
            }
            Destination::Surface(surface) => {
                let kept = tiles.zip(windows(surface, region)).zip(canvases.chunks_exact_mut(samples));
                let kept = SpinMutex::new(kept.map(|((tile, window), kept)| (tile, Some(kept), Some(window))));
                self.draw_tiles(pass, &mut [], &|_| next_of(&kept));
            }
            Destination::Tiles(send) => {
                for _ in 0..region.cells(TILE_BITS).count().div_ceil(self.budget.kept_tiles) {
                    let wave = canvases.chunks_exact_mut(samples).zip(tiles.clone());
                    let wave = SpinMutex::new(wave.map(|(kept, tile)| (tile, Some(kept), None)));
                    self.draw_tiles(pass, &mut [], &|_| next_of(&wave));
                    if pass.is_last
                        && !canvases.chunks_exact(samples).zip(&mut tiles).all(|(kept, (_, area))| send(area, &kept[0]))
                    {
                        return Err(Stop::Refused);
                    }
                }
            }
        }
        Ok(())
    }

    /// Tiles without kept canvases use their worker's share of `spare`.
    fn draw_tiles<'c, 's>(
        &self,
        pass: &Binned<'_, '_>,
        spare: &mut [Canvas],
        next: &(dyn Fn(usize) -> Option<Assignment<'c, 's>> + Sync),
    ) {
        let spare = SpinMutex::new(spare.chunks_exact_mut(pass.samples.count()));
        self.cores.run(&|worker| {
            let Some(mut desk) = self.desks.get(worker).map(SpinMutex::lock) else { return };
            let (Some((lists, sorting)), own) = (desk.as_mut(), next_of(&spare).unwrap_or_default()) else { return };
            while let Some(((index, area), kept, window)) = next(worker) {
                let number = (area.top >> TILE_BITS) * self.tiles_across + (area.left >> TILE_BITS);
                let job = TileJob { pass, index, area, canvases: kept.unwrap_or(own), lists, sorting, window };
                self.traced(Stage::Tile, number as u32, worker, || self.backend.run(job));
            }
        });
    }
}
