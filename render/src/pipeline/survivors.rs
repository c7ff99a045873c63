//! Culling projected triangles one by one, and binning those that are left as a run.

use heapless::Vec;

use super::bins::{Bins, Entry, Full};
use super::run::{Class, Run, Triangle, Vertices, fixed_depth};
use super::view::{Screen, View};
use super::{SUBPIXEL_BITS, TILE, TILE_BITS};
use crate::mesh::CLUSTER_SIZE;
use crate::rect::Area;
use crate::{Alpha, MAX_PICTURE_SIZE};

const MOST_TILES_ACROSS: usize = MAX_PICTURE_SIZE as usize / TILE;

/// A triangle whose box is wider or higher than this gets entries of its own, so that it is sorted and hidden alone.
const LARGE: i32 = 40;

/// The pixels whose samples a triangle's box can hold, if samples are up to `spread` subpixels from their centres.
#[inline(always)]
pub(super) fn pixel_box(xs: [i32; 3], ys: [i32; 3], spread: i32) -> Area {
    let ((left, right), (top, bottom)) = (range(xs), range(ys));
    let first = |least: i32| least.wrapping_add(255 - spread) >> SUBPIXEL_BITS;
    let last = |greatest: i32| greatest.wrapping_add(spread) >> SUBPIXEL_BITS;
    Area { left: first(left), top: first(top), right: last(right), bottom: last(bottom) }
}

#[inline(always)]
pub(super) fn range<T: Ord + Copy>([a, b, c]: [T; 3]) -> (T, T) {
    (a.min(b).min(c), a.max(b).max(c))
}

/// Twice a triangle's area in square subpixels; positive if it goes clockwise on the screen.
#[inline(always)]
pub(super) fn doubled_area([x0, x1, x2]: [i32; 3], [y0, y1, y2]: [i32; 3]) -> i64 {
    let side = |from: i32, to: i32| i64::from(to.wrapping_sub(from));
    (side(x0, x1) * side(y0, y2)).wrapping_sub(side(x0, x2) * side(y0, y1))
}

/// The triangles of the run that is being gathered.
pub(super) struct Survivors {
    triangles: Vec<Triangle, CLUSTER_SIZE>,
    /// A bit for each side that some triangle shows.
    pub sides: u8,
    /// Large triangles: each one's number, pixels and nearest depth.
    large: Vec<(u8, Area, i32), CLUSTER_SIZE>,
    /// For each column and each row of tiles, a bit for every other triangle that touches it.
    columns: [u64; MOST_TILES_ACROSS],
    rows: [u64; MOST_TILES_ACROSS],
    /// The pixels of those other triangles.
    extent: Area,
    pub binned: u64,
}

impl Survivors {
    pub fn new() -> Self {
        Self {
            triangles: Vec::new(),
            sides: 0,
            large: Vec::new(),
            columns: [0; _],
            rows: [0; _],
            extent: Area::EMPTY,
            binned: 0,
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.triangles.is_empty()
    }

    /// Keeps those of the triangles, each given by its corners and its number in the mesh, that may cover a sample.
    #[inline(always)]
    pub fn gather(&mut self, view: &View<'_>, screen: &Screen, triangles: impl Iterator<Item = ([u8; 3], u32)>) {
        let (scissor, spread, is_mirrored) = (view.scissor, view.sample_spread, view.is_mirrored);
        let keeps_clockwise = view.sides[usize::from(!is_mirrored)];
        let keeps_anticlockwise = view.sides[usize::from(is_mirrored)];
        let (mut extent, mut sides) = (self.extent, self.sides);
        for ([a, b, c], number) in triangles {
            let ([x0, y0, depth0], [x1, y1, depth1], [x2, y2, depth2]) =
                (screen.vertex(a), screen.vertex(b), screen.vertex(c));
            let area = doubled_area([x0, x1, x2], [y0, y1, y2]);
            if !((area > 0) & keeps_clockwise | (area < 0) & keeps_anticlockwise) {
                continue;
            }
            let pixels = pixel_box([x0, x1, x2], [y0, y1, y2], spread).intersect(scissor);
            if pixels.is_empty() {
                continue;
            }
            let (index, side) = (self.triangles.len(), u8::from((area > 0) != is_mirrored));
            let corners = if area > 0 { [a, b, c] } else { [a, c, b] };
            let is_kept =
                self.triangles.push(Triangle { corners, side, order: view.planned.first_order + number }).is_ok();
            debug_assert!(is_kept, "a run has at most 64 triangles");
            sides |= 1 << side;

            let (tiles, bit) = (pixels.cells(TILE_BITS), 1 << (index % 64));
            let place = |tile: i32| tile as usize % MOST_TILES_ACROSS;
            if (pixels.width() > LARGE) | (pixels.height() > LARGE) {
                if !view.draw.state.is_ordered() {
                    self.large.extend([(index as u8, pixels, depth0.max(depth1).max(depth2))]);
                    continue;
                }
                (tiles.left..tiles.right).for_each(|column| self.columns[place(column)] |= bit);
                (tiles.top..tiles.bottom).for_each(|row| self.rows[place(row)] |= bit);
            }
            self.columns[place(tiles.left)] |= bit;
            self.columns[place(tiles.right)] |= bit;
            self.rows[place(tiles.top)] |= bit;
            self.rows[place(tiles.bottom)] |= bit;
            extent = extent.union(pixels);
        }
        (self.extent, self.sides) = (extent, sides);
    }

    /// Bins what was gathered, and starts again. No vertex has a greater depth than the bits `nearest`.
    #[inline(never)]
    pub fn bin<'p>(
        &mut self,
        bins: &mut Bins<'_, 'p>,
        view: &View<'p>,
        vertices: Vertices<'p>,
        nearest: i32,
        sequence: u32,
    ) -> Result<(), Full> {
        let triangles = bins.plain(self.triangles.len())?;
        triangles.copy_from_slice(&self.triangles);
        let state = &view.draw.state;
        let class = match (state.is_ordered(), view.needs.discards || matches!(state.alpha, Alpha::Mask(_))) {
            (true, _) => Class::Ordered,
            (false, true) => Class::Discarding,
            (false, false) => Class::Deferred,
        };
        let (draw, scissor, group, is_perspective) =
            (view.draw, view.scissor, view.planned.group, view.projection.is_perspective);
        let run: &Run<'_> =
            bins.place(Run { draw, vertices, triangles, scissor, sequence, group, class, is_perspective })?;

        for &(index, pixels, nearest) in &self.large {
            bin_in_tiles(bins, run, pixels, nearest, |_, _| 1 << index)?;
        }
        if !self.extent.is_empty() {
            bin_in_tiles(bins, run, self.extent, nearest, |column, row| self.columns[column] & self.rows[row])?;
            let tiles = self.extent.cells(TILE_BITS);
            self.columns[tiles.left as usize..=tiles.right as usize].fill(0);
            self.rows[tiles.top as usize..=tiles.bottom as usize].fill(0);
        }
        self.binned += self.triangles.len() as u64;
        self.triangles.clear();
        self.large.clear();
        (self.extent, self.sides) = (Area::EMPTY, 0);
        Ok(())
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
    for row in tiles.top..tiles.bottom + 1 {
        for column in tiles.left..tiles.right + 1 {
            let mask = mask_at(column as usize, row as usize);
            if mask != 0 {
                let inside =
                    pixels.relative_to([column << TILE_BITS, row << TILE_BITS]).intersect(super::canvas::WHOLE_TILE);
                bins.push(column, row, Entry { run, mask, nearest, extent: inside.to_bytes() })?;
            }
        }
    }
    Ok(())
}
