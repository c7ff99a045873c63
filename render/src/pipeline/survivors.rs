//! Culling a cluster's projected triangles across lanes, and binning those that are left as a run.

use heapless::Vec;

use super::bins::{Bins, Entry, Full};
use super::canvas::WHOLE_TILE;
use super::project::Screen;
use super::run::{Class, Run, Vertices, fixed_depth, stride};
use super::view::View;
use super::{SUBPIXEL_BITS, TILE, TILE_BITS};
use crate::lanes::{Int, Kernel, Lanes};
use crate::mesh::{CLUSTER_SIZE, Primitives, corners};
use crate::rect::Area;
use crate::{Alpha, MAX_PICTURE_SIZE};

const MOST_TILES_ACROSS: usize = MAX_PICTURE_SIZE as usize / TILE;

/// A triangle whose box is wider or higher than this gets entries of its own, so that it is sorted and hidden alone.
const LARGE: i32 = 40;

/// The least and the greatest.
#[inline(always)]
pub(super) fn coordinate_range<L: Lanes>([a, b, c]: [Int<L>; 3]) -> [Int<L>; 2] {
    [a.min(b).min(c), a.max(b).max(c)]
}

/// The first and last pixels whose samples can lie in a range, if samples are up to `spread` subpixels from centres.
#[inline(always)]
pub(super) fn pixel_range<L: Lanes>([least, greatest]: [Int<L>; 2], spread: i32) -> [Int<L>; 2] {
    [(least + (255 - spread)) >> SUBPIXEL_BITS, (greatest + spread) >> SUBPIXEL_BITS]
}

/// The triangles of the run that is being gathered. Each mask has a bit for every triangle.
pub(super) struct Survivors {
    kept: u64,
    clockwise: u64,
    /// Large triangles: each one's place, pixels and nearest depth.
    large: Vec<(u8, Area, i32), CLUSTER_SIZE>,
    /// For each column and each row of tiles, the other triangles that touch it.
    touching: [[u64; MOST_TILES_ACROSS]; 2],
    /// The pixels of those other triangles.
    extent: Area,
    pub binned: u64,
}

/// Keeps those of the `wanted` triangles that may cover a sample.
pub(super) struct Gather<'a, 'p> {
    pub survivors: &'a mut Survivors,
    pub view: &'a View<'p>,
    pub screen: &'a Screen,
    /// How many of the screen's vertices are in use.
    pub vertices: usize,
    pub words: &'a [u32; CLUSTER_SIZE],
    pub wanted: u64,
}

impl Kernel for Gather<'_, '_> {
    type Output = ();
    const CODE_BYTES: usize = 2048;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        self.survivors.gather(lanes, self.view, self.screen, self.vertices, self.words, self.wanted);
    }
}

impl Survivors {
    pub fn new() -> Self {
        Self { kept: 0, clockwise: 0, large: Vec::new(), touching: [[0; _]; 2], extent: Area::EMPTY, binned: 0 }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.kept == 0
    }

    /// Whether some triangle shows its front, and whether some shows its back.
    #[inline(always)]
    pub fn sides(&self, view: &View<'_>) -> [bool; 2] {
        let backs = if view.is_mirrored { !self.clockwise } else { self.clockwise };
        [self.kept & !backs != 0, self.kept & backs != 0]
    }

    #[inline(always)]
    fn gather<L: Lanes>(
        &mut self,
        lanes: L,
        view: &View<'_>,
        screen: &Screen,
        vertices: usize,
        words: &[u32; CLUSTER_SIZE],
        wanted: u64,
    ) {
        let (scissor, spread, is_ordered) = (view.scissor, view.sample_spread, view.draw.state.is_ordered());
        let all_or_none = |side: bool| lanes.mask_of_bits(u64::from(view.sides[usize::from(side)]).wrapping_neg());
        let (keeps_clockwise, keeps_anticlockwise) = (all_or_none(!view.is_mirrored), all_or_none(view.is_mirrored));
        let used = if L::COUNT == 1 { 256 } else { stride(vertices) };
        let (xs, ys, last) = (&screen.0[0][..used], &screen.0[1][..used], Int::splat(lanes, vertices as i32 - 1));
        let (mut kept, mut clockwise, mut extent) = (0, 0, self.extent);
        for first in (0..CLUSTER_SIZE).step_by(L::COUNT) {
            if wanted >> first == 0 {
                break;
            }
            let word = Int::load(lanes, &words[first..]);
            let places = [word & 255, (word >> 8) & 255, (word >> 16) & 255];
            let ([x0, x1, x2], [y0, y1, y2]) = (Int::look_up(xs, places), Int::look_up(ys, places));
            let [is_clockwise, is_anticlockwise] =
                lanes.compare_products([(x1 - x0).raw, (y2 - y0).raw], [(x2 - x0).raw, (y1 - y0).raw]);
            let faces = lanes.mask_of_bits(wanted >> first)
                & (is_clockwise & keeps_clockwise | is_anticlockwise & keeps_anticlockwise);
            if lanes.mask_to_bits(faces) == 0 {
                continue;
            }
            let ([left, right], [top, bottom]) = (
                pixel_range(coordinate_range([x0, x1, x2]), spread),
                pixel_range(coordinate_range([y0, y1, y2]), spread),
            );
            let (left, right) = (left.max(word.constant(scissor.left)), right.min(word.constant(scissor.right)));
            let (top, bottom) = (top.max(word.constant(scissor.top)), bottom.min(word.constant(scissor.bottom)));
            let is_damaged = (last - places[0]) | (last - places[1]) | (last - places[2]);
            let shows = faces & ((right - left) | (bottom - top) | is_damaged).not_negative();
            if L::COUNT == 1 && lanes.mask_to_bits(shows) == 0 {
                continue;
            }
            kept |= lanes.mask_to_bits(shows) << first;
            clockwise |= lanes.mask_to_bits(is_clockwise) << first;

            let is_small = ((left + LARGE - right) | (top + LARGE - bottom)).not_negative()
                | lanes.mask_of_bits(u64::from(is_ordered).wrapping_neg());
            let mut large = lanes.mask_to_bits(shows & !is_small);
            while large != 0 {
                let lane = large.trailing_zeros() as usize;
                let pixels = Area {
                    left: left.lane(lane),
                    top: top.lane(lane),
                    right: right.lane(lane),
                    bottom: bottom.lane(lane),
                };
                let [a, b, c] = corners(words[(first + lane) % CLUSTER_SIZE]);
                let nearest = screen.vertex(a)[2].max(screen.vertex(b)[2]).max(screen.vertex(c)[2]);
                let _ = self.large.push(((first + lane) as u8, pixels, nearest));
                large &= large - 1;
            }
            let small = shows & is_small;
            if lanes.mask_to_bits(small) != 0 {
                let [left, right] = mark(&mut self.touching[0], first, small, [left, right]);
                let [top, bottom] = mark(&mut self.touching[1], first, small, [top, bottom]);
                extent = extent.union(Area { left, top, right, bottom });
            }
        }
        (self.kept, self.clockwise, self.extent) = (self.kept | kept, self.clockwise | (clockwise & kept), extent);
    }

    /// Bins what was gathered, and starts again. No vertex has a greater depth than the bits `nearest`.
    #[inline(never)]
    pub fn bin<'p>(
        &mut self,
        bins: &mut Bins<'_, 'p>,
        view: &View<'p>,
        (vertices, primitives): (Vertices<'p>, Primitives<'p>),
        nearest: i32,
        sequence: u32,
    ) -> Result<(), Full> {
        let state = &view.draw.state;
        let class = match (state.is_ordered(), view.needs.discards || matches!(state.alpha, Alpha::Mask(_))) {
            (true, _) => Class::Ordered,
            (false, true) => Class::Discarding,
            (false, false) => Class::Deferred,
        };
        let run: &Run<'_> = bins.place(Run {
            draw: view.draw,
            vertices,
            primitives,
            clockwise: self.clockwise,
            scissor: view.scissor,
            sequence,
            group: view.planned.group,
            class,
            cutoff: super::shade::cutoff(state.alpha),
            needs: view.needs,
            is_mirrored: view.is_mirrored,
            is_perspective: view.projection.perspective.is_some(),
        })?;

        for &(index, pixels, nearest) in &self.large {
            bin_in_tiles(bins, run, pixels, nearest, |_, _| 1 << index)?;
        }
        if !self.extent.is_empty() {
            let ([columns, rows], tiles) = (&mut self.touching, self.extent.cells(TILE_BITS));
            bin_in_tiles(bins, run, self.extent, nearest, |column, row| columns[column] & rows[row])?;
            clear(&mut columns[tiles.left as usize..=tiles.right as usize]);
            clear(&mut rows[tiles.top as usize..=tiles.bottom as usize]);
        }
        self.binned += u64::from(self.kept.count_ones());
        self.large.clear();
        (self.kept, self.clockwise, self.extent) = (0, 0, Area::EMPTY);
        Ok(())
    }
}

/// Spares a call to `memset` in the usual case.
#[inline(always)]
fn clear(masks: &mut [u64]) {
    match masks {
        [only] => *only = 0,
        [first, second] => (*first, *second) = (0, 0),
        _ => masks.fill(0),
    }
}

/// Sets the bits of the lanes in `mask`, from bit `first`, for each column (or row) of tiles that their pixels touch.
/// Returns the first and last pixel of them all.
#[inline(always)]
fn mark<L: Lanes>(
    touching: &mut [u64; MOST_TILES_ACROSS],
    first: usize,
    mask: L::Mask,
    [from, to]: [Int<L>; 2],
) -> [i32; 2] {
    let lanes = from.lanes;
    let (least, greatest) = (
        lanes.least(from.or_else(mask, from.constant(i32::MAX)).raw),
        lanes.greatest(to.or_else(mask, to.constant(0)).raw),
    );
    let mut tile = least >> TILE_BITS;
    loop {
        let is_within = (((to >> TILE_BITS) - tile) | (from.constant(tile) - (from >> TILE_BITS))).not_negative();
        touching[tile as usize % MOST_TILES_ACROSS] |=
            if L::COUNT == 1 { 1 } else { lanes.mask_to_bits(mask & is_within) } << first;
        tile += 1;
        if tile > greatest >> TILE_BITS {
            return [least, greatest];
        }
    }
}

#[inline(always)]
fn bin_in_tiles<'p>(
    bins: &mut Bins<'_, 'p>,
    run: &'p Run<'p>,
    pixels: Area,
    nearest: i32,
    mask_at: impl Fn(usize, usize) -> u64,
) -> Result<(), Full> {
    let (tiles, nearest) = (pixels.cells(TILE_BITS), fixed_depth(nearest));
    // Opaque entries front to back, then masked ones likewise; others in the order of submission.
    let within_group = match run.class {
        Class::Deferred => !nearest as u32 & !(1 << 31),
        Class::Discarding => !nearest as u32,
        Class::Ordered => run.sequence,
    };
    let key = u64::from(run.group) << 32 | u64::from(within_group);
    for row in tiles.top..tiles.bottom + 1 {
        for column in tiles.left..tiles.right + 1 {
            let mask = mask_at(column as usize, row as usize);
            if mask != 0 {
                let inside = pixels.relative_to([column << TILE_BITS, row << TILE_BITS]).intersect(WHOLE_TILE);
                bins.push(
                    column,
                    row,
                    Entry {
                        run,
                        mask,
                        nearest,
                        key,
                        extent: [inside.left as u8, inside.top as u8, inside.right as u8, inside.bottom as u8],
                    },
                )?;
            }
        }
    }
    Ok(())
}
