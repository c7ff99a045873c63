//! A tile job: one core sorts everything in one tile's bins, draws it and writes it out. No other touches its pixels.

use super::TILE;
use super::batch::Batch;
use super::bins::{Bin, Pool, Sorted, entries};
use super::canvas::{Canvas, Content, fill};
use super::small::SmallTriangles;
use super::stamp::Stamp;
use super::tile::Tile;
use super::windows::Window;
use crate::lanes::{Kernel, Lanes};
use crate::rect::Area;
use crate::{Arena, Backend, Samples};

/// What the tile jobs of one pass share.
pub(super) struct Binned<'a, 'p> {
    pub pool: &'a Pool<'p>,
    /// Each worker's bins.
    pub bins: &'a [spin::Once<&'p [Bin<'p>]>],
    /// Runs from this sequence number on belong to the next pass.
    pub cut: u32,
    pub is_first: bool,
    pub is_last: bool,
    pub backend: Backend,
    pub samples: Samples,
    pub content: Content,
    pub background: u32,
}

/// One worker's lists.
pub(super) struct Lists<'m> {
    /// Only for vector lanes, and only where memory is plentiful.
    pub small: Option<&'m mut SmallTriangles>,
    pub stamps: &'m mut [Stamp],
    pub batch: &'m mut Batch,
    /// A bit for each pixel that has its colour, or is about to.
    pub settled: &'m mut [u64],
}

pub(super) struct TileJob<'j, 'a, 'p, 'm, 's> {
    pub pass: &'j Binned<'a, 'p>,
    /// The tile's place among the bins, and its pixels.
    pub index: usize,
    pub area: Area,
    pub canvases: &'j mut [Canvas],
    pub lists: &'j mut Lists<'m>,
    pub sorting: &'j mut [u8],
    pub window: Option<Window<'s>>,
}

impl<'p> Binned<'_, 'p> {
    /// The list goes in `room` if it fits: the pool's is in no cache, and behind a lock.
    #[inline(never)]
    fn sorted<'r>(&self, tile: usize, room: &'r mut [u8]) -> &'r [Sorted<'p>] {
        let bins = self.bins.iter().filter_map(|bins| bins.get().map(|&bins| &bins[tile]));
        let all = || bins.clone().flat_map(entries).filter(|entry| self.is_last || entry.run.sequence < self.cut);
        let (count, Some(first)) = (bins.clone().flat_map(entries).count(), all().next()) else { return &[] };
        let sorted = Arena::new(room).filled(count, |_| (0, first));
        let sorted =
            sorted.or_else(|| self.pool.sorting_room(count).filled(count, |_| (0, first))).expect("the room is exact");
        let mut length = 0;
        all().for_each(|entry| {
            sorted[length] = (entry.key, entry);
            length += 1;
        });
        sorted[..length].sort_unstable_by_key(|&(key, _)| key);
        &sorted[..length]
    }
}

impl Kernel for TileJob<'_, '_, '_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(mut self, lanes: L) {
        let (pass, sorted) = (self.pass, self.pass.sorted(self.index, self.sorting));
        if let (Some(window), true) = (&mut self.window, sorted.is_empty() && pass.is_first && pass.is_last) {
            let value = if pass.content == Content::Color { pass.background } else { 0 };
            for y in self.area.top..self.area.bottom + 1 {
                window.prefetch_below(lanes, y);
                fill(window.row(y), value);
            }
            return;
        }
        let corner = [self.area.left & -(TILE as i32), self.area.top & -(TILE as i32)];

        for (canvas, &offset) in self.canvases.iter_mut().zip(pass.samples.offsets()) {
            Tile::new(lanes, pass, sorted, canvas, self.lists, corner, offset).draw();
        }
        if pass.is_last {
            Canvas::resolve(lanes, self.canvases, pass.content);
            if let Some(window) = &mut self.window {
                self.canvases[0].write_to(lanes, window);
            }
        }
    }
}
