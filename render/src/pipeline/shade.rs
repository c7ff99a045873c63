//! Taking pieces of triangles through a shader.
//!
//! Vector lanes interpolate a dozen blocks and then shade them. One block's work is a single chain of some 250 cycles
//! with a cache miss in the middle, and the processor can overlap only short ones. A single lane goes straight through.

use heapless::Vec;

use super::SUBPIXEL_BITS;
use super::canvas::{Canvas, block_at};
use super::interpolate::{Interpolation, Plane, Spot};
use super::lod::{LodField, LodRow};
use super::mapping::Mapping;
use super::merge::{Merger, Patch, Pending, Rule};
use super::raster::{Edges, Stamp};
use super::run::{Class, Run, Triangle, corners};
use super::shade_small::{MOST_SMALL_VARYINGS, shade_small};
use crate::lanes::{Int, Kernel, Lanes};
use crate::shader::{Shader, Varyings};
use crate::texture::{Filtering, Method};
use crate::{Lod, Texture};

const QUEUE_LENGTH: usize = 12;

/// Stamps of one run to shade. Those of each triangle are together.
pub(crate) struct FragmentJob<'a> {
    pub(super) run: &'a Run<'a>,

    pub(super) stamps: &'a [Stamp],
    pub(super) canvas: &'a mut Canvas,
    /// A bit for each pixel that has its colour.
    pub(super) settled: &'a mut [u64],
    /// The tile's first sample, in subpixels.
    pub(super) origin: [i32; 2],
}

impl FragmentJob<'_> {
    pub fn is_deferred(&self) -> bool {
        self.run.class == Class::Deferred
    }
}

pub(crate) struct Shade<'j, 'a, S, const DEFERRED: bool> {
    pub shader: &'j S,
    pub job: &'j mut FragmentJob<'a>,
}

/// One piece, set up.
struct Painter<L: Lanes, S: Shader> {
    lanes: L,
    varyings: <S::Varyings<L> as Varyings<L>>::Attributes,
    mapping: Mapping,
    /// 1/w, and the power of its reciprocal.
    weight: Plane,
    power: u32,
    depth: Plane,
    order: i32,
    /// The planes' origin within the tile.
    origin: [i32; 2],
    is_front: bool,
}

/// The choices that stay the same along a row of a cell.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Route {
    is_perspective: bool,
    wraps: bool,
    /// `None` without a texture.
    method: Option<Method>,
    /// `None` for deferred fragments.
    rule: Option<Rule>,
}

/// Follows a piece from one cell of its level of detail to the next.
struct Cursor<'t> {
    texture: &'t Texture<'t>,
    field: LodField,
    cell: [i32; 2],
    lod: Lod,
    filtering: Filtering<'t>,
}

impl Cursor<'_> {
    #[inline(always)]
    fn go_to(&mut self, x: i32, y: i32, known: &mut LodRow) {
        let cell = self.field.cell(x, y);
        if cell != self.cell {
            (self.cell, self.lod) = (cell, known.get(&self.field, cell));
            self.filtering = self.texture.filtering(self.lod);
        }
    }
}

impl<S: Shader, const DEFERRED: bool> Kernel for Shade<'_, '_, S, DEFERRED> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let FragmentJob { run, stamps, canvas, settled, origin } = self.job;
        let corner = [(origin[0] + 128) >> SUBPIXEL_BITS, (origin[1] + 128) >> SUBPIXEL_BITS];
        let (texture, merger) = (self.shader.texture(), Merger::new(lanes, self.shader, run, corner));
        let rule = (!DEFERRED).then_some(merger.rule);
        let mut others = u64::MAX;
        if DEFERRED && texture.is_none() && <S::Varyings<L>>::COUNT <= MOST_SMALL_VARYINGS {
            others = shade_small(&merger, run, stamps, *origin, canvas);
        }
        let mut queue: Vec<Pending<'_, L, S>, QUEUE_LENGTH> = Vec::new();
        let mut known = LodRow::new();
        let mut pieces = stamps[..if others == 0 { 0 } else { stamps.len() }]
            .chunk_by(|one, other| one.triangle == other.triangle)
            .filter(|stamps| others >> stamps[0].triangle & 1 != 0)
            .peekable();
        while let Some(mut stamps) = pieces.next() {
            let triangle = run.triangle(stamps[0].triangle.into());
            let (painter, is_perspective, mut cursor) =
                Painter::<L, S>::new(lanes, run, triangle, *origin, texture, rule);
            let route = Route { is_perspective, wraps: painter.mapping.wrapping.is_some(), method: None, rule };

            known.forget();
            if const { L::COUNT == 1 } {
                for stamp in stamps {
                    let kept = painter.paint_row(&merger, route, (*stamp).into(), &mut cursor, &mut known, canvas);
                    if !DEFERRED && merger.settles {
                        settled[stamp.place::<L>().0] |= kept;
                    }
                }
                continue;
            }
            while !stamps.is_empty() {
                let taken;
                (taken, stamps) = stamps.split_at(stamps.len().min(QUEUE_LENGTH - queue.len()));
                for &stamp in taken {
                    if let Some(cursor) = &mut cursor {
                        cursor.go_to(stamp.x.into(), stamp.y.into(), &mut known);
                    }
                    let route = Route { method: cursor.as_ref().map(|cursor| cursor.filtering.method), ..route };
                    let _ = queue.push(painter.interpolate(route, stamp.into(), cursor.as_ref()));
                    if let Some(Pending { taps: Some(taps), .. }) = queue.last() {
                        taps.prefetch(lanes);
                    }
                }
                if queue.is_full() || (stamps.is_empty() && pieces.peek().is_none()) {
                    for pending in &queue {
                        let kept = merger.merge(pending, rule, canvas);
                        if !DEFERRED && merger.settles {
                            settled[block_at::<L>(pending.patch.x, pending.patch.y) / L::COUNT] |= kept;
                        }
                    }
                    queue.clear();
                }
            }
        }
    }
}

impl<L: Lanes, S: Shader> Painter<L, S> {
    /// Also tells whether the piece is in perspective, and starts on its texture.
    #[inline(always)]
    fn new<'t>(
        lanes: L,
        run: &Run<'_>,
        which: Triangle,
        origin: [i32; 2],
        texture: Option<&'t Texture<'t>>,
        rule: Option<Rule>,
    ) -> (Self, bool, Option<Cursor<'t>>) {
        let corners = corners(run.vertices.arrays(), which, origin);
        let edges = Edges::new(corners[0], corners[1]);
        let (extent, basis) = (edges.extent, edges.basis());
        let triangle = Interpolation::new(run, which, corners, &basis, extent, texture.is_some());
        let (mut mapping, mut cursor) = (Mapping::default(), None);
        if let Some(texture) = texture {
            let field;
            (mapping, field) =
                Mapping::new(&triangle, texture, run.vertices.uv_origin, [corners[0], corners[1]], extent);
            cursor =
                Some(Cursor { texture, field, cell: [-1; 2], lod: Lod::FULL, filtering: texture.filtering(Lod::FULL) });
        }
        let perspective = triangle.perspective.as_ref().map(|perspective| (perspective.plane, perspective.power));
        let (weight, power) = perspective.unwrap_or_default();
        let painter = Self {
            lanes,
            varyings: <S::Varyings<L>>::set_up(&triangle, 0),
            mapping,
            weight,
            power,
            depth: if rule.is_some_and(|rule| rule.writes_depth) {
                edges.depth_plane(corners[2])
            } else {
                Plane::default()
            },
            order: which.order as i32 ^ i32::MIN,
            origin: [extent.left, extent.top],
            is_front: which.side == 0,
        };
        (painter, perspective.is_some(), cursor)
    }

    #[inline(always)]
    fn interpolate<'t>(&self, route: Route, patch: Patch, cursor: Option<&Cursor<'t>>) -> Pending<'t, L, S> {
        let [columns, rows] = Int::block_offsets(self.lanes);
        let offset = [columns + (patch.x - self.origin[0]), rows + (patch.y - self.origin[1])];
        let (varyings, [mut u, mut v]) = if route.is_perspective {
            let reciprocal = columns.with(self.lanes.reciprocal(self.weight.at(offset).raw, self.power));
            self.attributes(&Spot { offset, reciprocal: Some(reciprocal) })
        } else {
            self.attributes(&Spot { offset, reciprocal: None })
        };
        let (mut taps, mut lod) = (None, Lod::FULL);
        if let (Some(cursor), Some(method)) = (cursor, route.method) {
            if let (true, Some(([wrap_u, wrap_v], bits))) = (route.wraps, self.mapping.wrapping) {
                (u, v) = (wrap_u.fraction(u, bits), wrap_v.fraction(v, bits));
            }
            (taps, lod) = (Some(cursor.filtering.locate(method, [u, v])), cursor.lod);
        }
        let depth = if route.rule.is_some_and(|rule| rule.writes_depth) { self.depth.at(offset) } else { columns };
        Pending { varyings, taps, depth, order: self.order, lod, is_front: self.is_front, patch }
    }

    #[inline(always)]
    fn attributes(&self, spot: &Spot<L>) -> (S::Varyings<L>, [Int<L>; 2]) {
        (<S::Varyings<L>>::evaluate(&self.varyings, spot), self.mapping.coordinates(spot))
    }

    /// Shades a row of single lanes, cell by cell, and returns a bit for each column that was kept.
    #[inline(always)]
    fn paint_row(
        &self,
        merger: &Merger<'_, L, S>,
        mut route: Route,
        mut rest: Patch,
        cursor: &mut Option<Cursor<'_>>,
        known: &mut LodRow,
        canvas: &mut Canvas,
    ) -> u64 {
        let mut kept = 0;
        while rest.mask != 0 {
            let mut part = rest;
            rest.mask = 0;
            if let Some(cursor) = cursor {
                cursor.go_to(part.x, part.y, known);
                route.method = Some(cursor.filtering.method);
                rest.x = cursor.field.end_of(cursor.cell[0]);
                let beyond = u64::MAX << 1 << (rest.x - part.x - 1);
                (rest.mask, part.mask) = ((part.mask & beyond) >> 1 >> (rest.x - part.x - 1), part.mask & !beyond);
            }
            kept |= self.paint_part(merger, route, part, cursor.as_ref(), canvas);
        }
        kept
    }

    #[inline(always)]
    fn paint_part(
        &self,
        merger: &Merger<'_, L, S>,
        route: Route,
        part: Patch,
        cursor: Option<&Cursor<'_>>,
        canvas: &mut Canvas,
    ) -> u64 {
        let mut kept = 0;
        for pixel in part.blocks::<L>() {
            kept |= merger.merge(&self.interpolate(route, pixel, cursor), route.rule, canvas) << pixel.x;
        }
        kept
    }
}
