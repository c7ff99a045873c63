//! A tile job: one core draws everything in one tile's bins, and owns its pixels while it does.
//!
//! Opaque entries go front to back and write only depth, leaving a list of stamps. Walking that list backwards, the
//! first stamp to reach a pixel is the one in front, so each pixel is shaded once. Masked entries follow, and are
//! shaded as they come; last come those that blend, in order.

use super::bins::{Bin, Entry, Pool, Sorted, entries};
use super::canvas::{Canvas, Content, WHOLE_TILE, fill};
use super::raster::{Outline, Piece, Stamp, most_stamps, relative};
use super::run::{Class, Run};
use super::shade::FragmentJob;
use super::windows::Window;
use super::{SUBPIXEL_BITS, TILE, TILE_BITS};
use crate::lanes::{Int, Kernel, Lanes};
use crate::material::{Job, Work};
use crate::rect::Area;
use crate::{Backend, Samples};

/// More than a depth plane can be out by within a tile.
const DEPTH_SLACK: i32 = 256;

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
    pub pieces: &'m mut [Piece],
    pub stamps: &'m mut [Stamp],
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
    pub window: Option<Window<'s>>,
}

impl<'p> Binned<'_, 'p> {
    #[inline(never)]
    fn sorted(&self, tile: usize) -> &'p [Sorted<'p>] {
        let bins = self.bins.iter().filter_map(|bins| bins.get().map(|&bins| &bins[tile]));
        let all = || bins.clone().flat_map(entries).filter(|entry| entry.run.sequence < self.cut);
        let (count, Some(first)) = (bins.clone().flat_map(entries).count(), all().next()) else { return &[] };
        let sorted = self.pool.sorting_room(count).filled(count, |_| (0, first)).expect("the room is exact");
        let mut length = 0;
        all().for_each(|entry| {
            let within_group = match entry.run.class {
                Class::Deferred => !entry.nearest as u32 & !(1 << 31),
                Class::Discarding => !entry.nearest as u32,
                Class::Ordered => entry.run.sequence,
            };
            sorted[length] = (u64::from(entry.run.group) << 32 | u64::from(within_group), entry);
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
        let (pass, sorted) = (self.pass, self.pass.sorted(self.index));
        if let (Some(window), true) = (&mut self.window, sorted.is_empty() && pass.is_first && pass.is_last) {
            let value = if pass.content == Content::Color { pass.background } else { 0 };
            for y in self.area.top..self.area.bottom + 1 {
                fill(window.row(y), value);
            }
            return;
        }
        let corner = [self.area.left & -(TILE as i32), self.area.top & -(TILE as i32)];
        for (canvas, [right, down]) in self.canvases.iter_mut().zip(pass.samples.offsets()) {
            if pass.is_first {
                canvas.clear_depth();
            }
            let origin = [(corner[0] << SUBPIXEL_BITS) + right, (corner[1] << SUBPIXEL_BITS) + down];
            let Lists { pieces, stamps, settled } = self.lists;
            let settled = &mut settled[..most_stamps([L::WIDTH, L::HEIGHT])];
            settled.fill(0);
            let mut tile = Tile {
                lanes,
                pass,
                sorted,
                canvas,
                corner,
                origin,
                pieces,
                stamps,
                settled,
                piece_count: 0,
                stamp_count: 0,
                lacks_background: pass.is_first,
                is_unsettled: pass.is_first,
                hidden_below: [0; _],
            };
            tile.draw();
        }
        if pass.is_last {
            Canvas::resolve(self.canvases, pass.content);
            if let Some(window) = &mut self.window {
                self.canvases[0].write_to::<L>(window);
            }
        }
    }
}

/// One sample of one tile.
struct Tile<'t, 'a, 'p, L> {
    lanes: L,
    pass: &'t Binned<'a, 'p>,
    sorted: &'t [Sorted<'p>],
    canvas: &'t mut Canvas,
    /// Its top left pixel, and its first sample in subpixels.
    corner: [i32; 2],
    origin: [i32; 2],
    pieces: &'t mut [Piece],
    stamps: &'t mut [Stamp],
    settled: &'t mut [u64],
    piece_count: usize,
    stamp_count: usize,
    lacks_background: bool,
    /// Whether [`Tile::settle`] has anything to do.
    is_unsettled: bool,
    /// For each cell of 8 by 8 pixels, a depth that all of it is known to be at or nearer than.
    hidden_below: [i32; 64],
}

impl<L: Lanes> Tile<'_, '_, '_, L> {
    #[inline(always)]
    fn draw(&mut self) {
        let (mut next, mut mask, mut group) = (0, None, 0);
        // `settle` is large, so it has only this one call.
        loop {
            while let Some(&(_, entry)) = self.sorted.get(next) {
                let run = entry.run;
                if self.is_unsettled && (run.class == Class::Ordered || (run.group != group && next > 0)) {
                    break;
                }
                group = run.group;
                let left = match mask.take() {
                    None if run.draw.state.depth_test && self.hides(entry) => 0,
                    mask => self.draw_entry(run, next, mask.unwrap_or(entry.mask)),
                };
                if left != 0 {
                    mask = Some(left);
                    break;
                }
                next += 1;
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
                    if !self.canvas.cell_hides(self.lanes, column * 8, row * 8, depth) {
                        return false;
                    }
                    *known = depth + 1;
                }
            }
        }
        true
    }

    /// Draws the triangles in `mask`, and returns those for which the lists had no room.
    #[inline(always)]
    fn draw_entry(&mut self, run: &Run<'_>, entry: usize, mut mask: u64) -> u64 {
        let (scissor, state) = (run.scissor.relative_to(self.corner).intersect(WHOLE_TILE), &run.draw.state);
        let last_start = self.stamps.len() - most_stamps([L::WIDTH, L::HEIGHT]);
        self.is_unsettled |= run.class != Class::Ordered;
        while mask != 0 && self.stamp_count <= last_start && self.piece_count < self.pieces.len() {
            let triangle = run.triangles[mask.trailing_zeros() as usize];
            mask &= mask - 1;
            let Some(corners) = run.vertices.corners(triangle) else { continue };
            let Some(outline) = Outline::new(relative(corners, self.origin), scissor) else { continue };
            let (first, stamps) = (self.stamp_count, &mut self.stamps[self.stamp_count..]);
            let count = match run.class {
                Class::Deferred => outline.draw::<L, true>(self.lanes, triangle.order, true, self.canvas, stamps),
                _ => outline.draw::<L, false>(self.lanes, triangle.order, state.depth_test, self.canvas, stamps),
            };
            let (basis, extent, stamps) =
                (outline.basis, outline.extent.to_bytes(), [first as u32, (first + count) as u32]);
            self.pieces[self.piece_count] = Piece { basis, triangle, extent, entry: entry as u32, stamps };
            if run.class == Class::Deferred {
                (self.piece_count, self.stamp_count) = (self.piece_count + usize::from(count != 0), first + count);
            } else if count != 0 {
                self.shade(run, self.piece_count..self.piece_count + 1);
                if run.class == Class::Discarding {
                    for stamp in &self.stamps[first..first + count] {
                        let (word, shift) = stamp.place::<L>();
                        self.settled[word] |= stamp.mask << shift;
                    }
                }
            }
        }
        if !state.depth_test && state.writes_depth() {
            self.hidden_below = [0; _];
        }
        mask
    }

    #[inline(always)]
    fn shade(&mut self, run: &Run<'_>, pieces: core::ops::Range<usize>) {
        let mut job = FragmentJob {
            run,
            pieces: &self.pieces[pieces],
            stamps: self.stamps,
            canvas: self.canvas,
            origin: self.origin,
        };
        run.draw.material.run(self.pass.backend, Job(Work::Fragments(&mut job)));
    }

    /// Shades what is still visible of the deferred pieces, and puts the background everywhere else.
    #[inline(always)]
    fn settle(&mut self) {
        if self.pass.content == Content::Color {
            let mut first = self.keep_visible();
            while first < self.piece_count {
                let entry = self.pieces[first].entry;
                let count =
                    self.pieces[first..self.piece_count].iter().take_while(|piece| piece.entry == entry).count();
                self.shade(self.sorted[entry as usize].1.run, first..first + count);
                first += count;
            }
            if self.lacks_background {
                self.fill_background();
            }
        }
        self.settled.fill(0);
        (self.piece_count, self.stamp_count, self.lacks_background, self.is_unsettled) = (0, 0, false, false);
    }

    /// Strips hidden pixels from the stamps and moves the pieces that still have some to the end of the list.
    /// Returns where those start.
    #[inline(always)]
    fn keep_visible(&mut self) -> usize {
        let mut first = self.piece_count;
        for index in (0..self.piece_count).rev() {
            let mut piece = self.pieces[index];
            let (stamps, mut count) = (&mut self.stamps[piece.stamps[0] as usize..piece.stamps[1] as usize], 0);
            for index in 0..stamps.len() {
                let (stamp, (word, shift)) = (stamps[index], stamps[index].place::<L>());
                let mask = stamp.mask & !(self.settled[word] >> shift);
                self.settled[word] |= mask << shift;
                stamps[count] = Stamp { mask, ..stamp };
                count += usize::from(mask != 0);
            }
            piece.stamps[1] = piece.stamps[0] + count as u32;
            self.pieces[first - 1] = piece;
            first -= usize::from(count != 0);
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
