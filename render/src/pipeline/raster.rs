//! Finding the pixels of a tile where a triangle is in front, one triangle at a time.

use super::canvas::WHOLE_TILE;
use super::depth::{DepthBuffer, rank_of};
use super::edges::Edges;
use super::interpolate::Plane;
use super::run::{Class, Run, corners};
use super::stamp::{Label, Stamp, most_stamps};
use super::{raster_blocks, raster_rows};
use crate::lanes::{Kernel, Lanes};
use crate::rect::Area;

/// Some of a run's triangles to test. If the run is deferred, pixels that pass record their depth and rank.
pub(super) struct Rasterize<'a> {
    pub run: &'a Run<'a>,
    /// A bit for each triangle. Those that are left when it stops stay set.
    pub mask: &'a mut u64,
    pub entry: u32,
    pub origin: [i32; 2],
    pub scissor: Area,
    pub buffer: &'a mut DepthBuffer,
    /// It stops when there might be no room for the next triangle's.
    pub stamps: &'a mut [Stamp],
}

/// A single lane has one copy of the code that writes, and one that does not. Vectors share the first.
struct Loop<'a, const MAY_WRITE: bool>(Rasterize<'a>);

impl<const MAY_WRITE: bool> Kernel for Loop<'_, MAY_WRITE> {
    type Output = usize;
    const CODE_BYTES: usize = 4096;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> usize {
        let writes = if L::COUNT == 1 { MAY_WRITE } else { self.0.run.class == Class::Deferred };
        self.0.test::<L, MAY_WRITE>(lanes, writes)
    }
}

impl Rasterize<'_> {
    /// Returns how many stamps were written.
    #[inline(always)]
    pub fn run<L: Lanes>(self, lanes: L) -> usize {
        match L::COUNT > 1 || self.run.class == Class::Deferred {
            true => lanes.call(Loop::<true>(self)),
            false => lanes.call(Loop::<false>(self)),
        }
    }

    #[inline(always)]
    fn test<L: Lanes, const MAY_WRITE: bool>(self, lanes: L, writes: bool) -> usize {
        let Self { run, entry, origin, buffer, stamps, .. } = self;
        let (arrays, scissor, state) =
            (run.vertices.arrays(), Some(self.scissor).filter(|&area| area != WHOLE_TILE), &run.draw.state);
        // What writes depth as it is shaded has to be finished before the next triangle is tested.
        let is_one_by_one = !writes && state.writes_depth();
        let most = most_stamps([L::WIDTH, L::HEIGHT]);
        let last_start = if is_one_by_one { 0 } else { stamps.len().saturating_sub(most) };
        let (mut mask, mut count) = (*self.mask, 0);
        while mask != 0 && count <= last_start {
            let place = mask.trailing_zeros() as usize;
            let triangle = run.triangle(place);
            let [xs, ys, depths] = corners(arrays, triangle, origin);
            let outline = Outline {
                edges: Edges::new(xs, ys),
                depths: (writes || state.depth_test).then_some(depths),
                rank: rank_of(triangle.order),
                scissor,
                label: Label::new(entry, place),
            };
            let stamps = &mut stamps[count..][..most];
            count += match L::COUNT {
                1 => raster_rows::draw::<MAY_WRITE>(&outline, buffer, stamps),
                _ => raster_blocks::draw(lanes, &outline, writes, buffer, stamps),
            };
            mask &= mask - 1;
        }
        *self.mask = mask;
        count
    }
}

/// A triangle in one tile.
pub(super) struct Outline {
    pub edges: Edges,
    /// The bits of the corners' depths; `None` if every covered pixel passes.
    pub depths: Option<[i32; 3]>,
    pub rank: i32,
    /// `None` for the whole tile.
    pub scissor: Option<Area>,
    pub label: Label,
}

impl Outline {
    /// The rows and columns to walk.
    #[inline(always)]
    pub fn area(&self) -> Area {
        let rows = self.edges.covered_rows();
        self.scissor.map_or(rows, |scissor| rows.intersect(scissor))
    }

    #[inline(always)]
    pub fn depth_plane(&self) -> Plane {
        match self.depths {
            Some(depths) => self.edges.depth_plane(depths),
            None => Plane { origin: i32::MAX, dx: 0, dy: 0 },
        }
    }
}
