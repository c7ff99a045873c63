//! Drawing one sample of one tile from its sorted entries.
//!
//! Opaque entries go front to back and write only depth, leaving a list of stamps. Walking that list backwards, the
//! first stamp to reach a pixel is the one in front, so each pixel is shaded once. Masked entries follow, and are
//! shaded as they come; last come those that blend, in order.

use super::batch::Batch;
use super::bins::{Entry, Sorted};
use super::canvas::{Canvas, Content, WHOLE_TILE, fill};
use super::depth::DEPTH_SLACK;
use super::raster::Rasterize;
use super::run::{Class, Run};
use super::shade::{Shade, bitmap_place};
use super::small::SmallTriangles;
use super::stamp::{Stamp, most_stamps};
use super::tile_job::{Binned, Lists};
use super::tiny::TinyJob;
use super::{SUBPIXEL_BITS, TILE, TILE_BITS};
use crate::lanes::{Int, Lanes};
use crate::material::{Job, Work};
use crate::rect::Area;

/// One sample of one tile.
pub(super) struct Tile<'t, 'a, 'p, L> {
    lanes: L,
    pass: &'t Binned<'a, 'p>,
    sorted: &'t [Sorted<'p>],
    canvas: &'t mut Canvas,
    /// Its top left pixel, and its first sample in subpixels.
    corner: [i32; 2],
    origin: [i32; 2],
    stamps: &'t mut [Stamp],
    batch: &'t mut Batch,
    settled: &'t mut [u64],
    stamp_count: usize,
    lacks_background: bool,
    /// Whether [`Tile::settle`] has anything to do.
    is_unsettled: bool,
    /// Whether deferred entries have set any bits of `settled`.
    has_tiny: bool,
    /// For each cell of 8 by 8 pixels, a depth that all of it is known to be at or nearer than.
    hidden_below: [i32; 64],
    small: Option<&'t mut SmallTriangles>,
}

impl<'t, 'a, 'p, L: Lanes> Tile<'t, 'a, 'p, L> {
    /// The sample is `offset` subpixels from each pixel's centre. In a frame's first pass the canvas is cleared.
    #[inline(always)]
    pub fn new(
        lanes: L,
        pass: &'t Binned<'a, 'p>,
        sorted: &'t [Sorted<'p>],
        canvas: &'t mut Canvas,
        lists: &'t mut Lists<'_>,
        corner: [i32; 2],
        offset: [i32; 2],
    ) -> Self {
        if pass.is_first {
            canvas.depth.clear::<L>();
        }
        let settled = &mut lists.settled[..most_stamps([L::WIDTH, L::HEIGHT])];
        settled.fill(0);
        Self {
            lanes,
            pass,
            sorted,
            canvas,
            corner,
            origin: [(corner[0] << SUBPIXEL_BITS) + offset[0], (corner[1] << SUBPIXEL_BITS) + offset[1]],
            stamps: lists.stamps,
            batch: lists.batch,
            settled,
            stamp_count: 0,
            lacks_background: pass.is_first,
            is_unsettled: pass.is_first,
            has_tiny: false,
            hidden_below: [0; _],
            small: lists.small.as_deref_mut(),
        }
    }

    #[inline(always)]
    pub fn draw(&mut self) {
        let (mut next, mut unfinished, mut group) = (0, 0, 0);
        // `settle` is large, so it has only this one call.
        loop {
            while let Some(&(_, entry)) = self.sorted.get(next).filter(|_| self.has_room(self.stamps.len() / 3)) {
                let run = entry.run;
                if self.is_unsettled && (run.class == Class::Ordered || (run.group != group && next > 0)) {
                    break;
                }
                group = run.group;
                self.look_ahead(next);
                if unfinished != 0 || !(run.draw.state.depth_test && self.hides(entry)) {
                    unfinished =
                        self.draw_entry(run, next as u32, if unfinished != 0 { unfinished } else { entry.mask });
                }
                next += usize::from(unfinished == 0);
            }
            if self.is_unsettled {
                self.settle();
            }
            if next == self.sorted.len() {
                return;
            }
        }
    }

    /// Whether what has been drawn hides all of an entry. Entries come front to back, so one answer serves many.
    #[inline(always)]
    fn hides(&mut self, entry: &Entry<'_>) -> bool {
        let (cells, depth) = (Area::from(entry.extent).cells(TILE_BITS - 3), entry.nearest + DEPTH_SLACK);
        for row in cells.top..cells.bottom + 1 {
            for column in cells.left..cells.right + 1 {
                let known = &mut self.hidden_below[(row * 8 + column) as usize % 64];
                if *known <= depth {
                    if !self.canvas.depth.cell_hides(self.lanes, column * 8, row * 8, depth) {
                        return false;
                    }
                    *known = depth + 1;
                }
            }
        }
        true
    }

    /// Whether the list can take so many stamps, and then those of any one triangle.
    #[inline(always)]
    fn has_room(&self, stamps: usize) -> bool {
        self.stamp_count + stamps + most_stamps([L::WIDTH, L::HEIGHT]) <= self.stamps.len()
    }

    /// Draws some of the triangles in `mask`, and returns the rest.
    #[inline(always)]
    fn draw_entry(&mut self, run: &Run<'_>, entry: u32, mut mask: u64) -> u64 {
        let (scissor, state) = (run.scissor.relative_to(self.corner).intersect(WHOLE_TILE), &run.draw.state);
        let (is_deferred, first_stamp) = (run.class == Class::Deferred, self.stamp_count);
        self.is_unsettled |= run.class != Class::Ordered;
        let is_worth_lanes = const { L::COUNT > 1 } && is_deferred && mask.count_ones() > 2;
        if is_worth_lanes
            && self.has_room(SmallTriangles::most_stamps::<L>())
            && let Some(small) = &mut self.small
        {
            let taken = small.set_up(self.lanes, run, mask, self.origin, scissor);
            self.stamp_count +=
                small.draw(self.lanes, taken, entry, &mut self.canvas.depth, &mut self.stamps[self.stamp_count..]);
            mask &= !taken;
        }
        if L::COUNT == 1 && is_deferred && run.needs.texture.is_none() && self.pass.content == Content::Color {
            mask = self.draw_tiny(run, mask, scissor);
        }
        if mask != 0 && self.has_room(0) {
            let (buffer, stamps) = (&mut self.canvas.depth, &mut self.stamps[self.stamp_count..]);
            let rasterize = Rasterize { run, mask: &mut mask, entry, origin: self.origin, scissor, buffer, stamps };
            self.stamp_count += rasterize.run(self.lanes);
        }
        if L::COUNT == 1 && is_deferred && self.has_tiny {
            for stamp in &self.stamps[first_stamp..self.stamp_count] {
                let (word, shift) = bitmap_place::<L>(stamp.label.x(), stamp.label.y());
                self.settled[word] &= !(stamp.mask << shift);
            }
        }
        if !is_deferred && self.stamp_count > first_stamp {
            self.shade(run, first_stamp..self.stamp_count);
            self.stamp_count = first_stamp;
        }
        if !state.depth_test && state.writes_depth() {
            self.hidden_below = [0; _];
        }
        mask
    }

    /// Draws and shades the tiny triangles in `mask`, and returns the others.
    #[inline(always)]
    fn draw_tiny(&mut self, run: &Run<'_>, mask: u64, scissor: Area) -> u64 {
        let Some(settled) = self.settled.first_chunk_mut() else { return mask };
        let mut job = TinyJob { run, mask, origin: self.origin, scissor, canvas: self.canvas, settled };
        run.draw.material.run(self.pass.backend, Job(Work::Tiny(&mut job)));
        self.has_tiny |= job.mask != mask;
        job.mask
    }

    /// Starts to fetch what the next entries will need: they lie all over the pool.
    #[inline(always)]
    fn look_ahead(&self, next: usize) {
        if let Some([_, (_, soon), (_, later)]) = self.sorted.get(next..next + 3).filter(|_| L::COUNT > 1) {
            let (vertices, primitives) = (&soon.run.vertices, &soon.run.primitives);
            for offset in [0, 64, 128, size_of::<Run<'_>>() - 1] {
                self.lanes.prefetch_line(core::ptr::from_ref(later.run).cast::<u8>().wrapping_add(offset));
            }
            for line in 0..4 {
                self.lanes.prefetch_line(&primitives.words[16 * line]);
                self.lanes.prefetch_line(&primitives.numbers[16 * line]);
            }
            // A cluster's attributes usually lie just before its places on the screen.
            for line in -3..10 {
                self.lanes.prefetch_line(vertices.screen.as_ptr().wrapping_offset(16 * line));
            }
        }
    }

    #[inline(always)]
    fn shade(&mut self, run: &Run<'_>, stamps: core::ops::Range<usize>) {
        let (stamps, settled, origin) = (&self.stamps[stamps], &mut *self.settled, self.origin);
        let (canvas, batch, backend) = (&mut *self.canvas, &mut *self.batch, self.pass.backend);
        self.lanes.call(Shade { run, stamps, canvas, batch, settled, origin, backend });
    }

    /// Shades what is still visible of the deferred stamps, and puts the background everywhere else.
    #[inline(always)]
    fn settle(&mut self) {
        if self.pass.content == Content::Color {
            let mut first = self.keep_visible();
            while first < self.stamp_count {
                let entry = self.stamps[first].label.entry();
                let count = self.stamps[first..self.stamp_count]
                    .iter()
                    .take_while(|stamp| stamp.label.entry() == entry)
                    .count();
                self.shade(self.sorted[entry].1.run, first..first + count);
                first += count;
            }
            if self.lacks_background {
                self.fill_background();
            }
        }
        self.settled.fill(0);
        (self.stamp_count, self.lacks_background, self.is_unsettled, self.has_tiny) = (0, false, false, false);
    }

    /// Strips hidden pixels from the stamps and moves those that still have some to the end of the list.
    /// Returns where they start.
    #[inline(always)]
    fn keep_visible(&mut self) -> usize {
        let (stamps, settled) =
            (&mut self.stamps[..self.stamp_count], &mut self.settled[..most_stamps([L::WIDTH, L::HEIGHT])]);
        let mut first = stamps.len();
        for index in (0..stamps.len()).rev() {
            let stamp = stamps[index];
            let (word, shift) = bitmap_place::<L>(stamp.label.x(), stamp.label.y());
            let mask = stamp.mask & !(settled[word] >> shift);
            settled[word] |= stamp.mask << shift;
            stamps[first - 1] = Stamp { mask, ..stamp };
            first -= usize::from(mask != 0);
        }
        first
    }

    #[inline(always)]
    fn fill_background(&mut self) {
        let (background, pixels) = (self.pass.background, if L::COUNT == 1 { TILE } else { L::COUNT });
        for (&settled, colors) in self.settled.iter().zip(self.canvas.color.chunks_exact_mut(pixels)) {
            let mut bare = !settled;
            if L::COUNT > 1 {
                Int::splat(self.lanes, background as i32).store_where(self.lanes.mask_of_bits(bare), colors);
            } else if settled == 0 {
                fill(colors, background);
            } else {
                while bare != 0 {
                    let after_gap = bare.wrapping_add(bare & bare.wrapping_neg());
                    colors[bare.trailing_zeros() as usize..after_gap.trailing_zeros() as usize].fill(background);
                    bare &= after_gap;
                }
            }
        }
    }
}
