//! Running the fragment stage over stamps, and putting its colours on the canvas.

use core::marker::PhantomData;

use super::canvas::{Canvas, block_at};
use super::interpolate::{Interpolation, Plane, Spot};
use super::lod::LodField;
use super::mapping::Mapping;
use super::raster::{Piece, Stamp, depth_plane, relative};
use super::run::{Class, Run};
use super::{SUBPIXEL_BITS, TILE};
use crate::lanes::{Int, Kernel, Lanes};
use crate::rect::Area;
use crate::shader::{Color, Fragment, Shader, Varyings};
use crate::texture::Filtering;
use crate::{Alpha, Lod};

/// Pieces of one run to shade. Stamps are left holding the pixels that were kept.
pub(crate) struct FragmentJob<'a> {
    pub(super) run: &'a Run<'a>,
    pub(super) pieces: &'a [Piece],
    pub(super) stamps: &'a mut [Stamp],
    pub(super) canvas: &'a mut Canvas,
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

/// What becomes of a fragment that was not deferred.
#[derive(Clone, Copy, Default)]
struct Merge {
    /// The least alpha that is kept.
    cutoff: i32,
    blends: bool,
    writes_depth: bool,
    depth: Plane,
    order: i32,
}

/// One piece, set up.
struct Painter<'s, L: Lanes, S: Shader> {
    lanes: L,
    shader: &'s S,
    varyings: <S::Varyings<L> as Varyings<L>>::Attributes,
    mapping: Mapping,
    /// 1/w and the power of its reciprocal.
    perspective: Option<(Plane, u32)>,
    /// The planes' origin within the tile, and the tile's within the picture.
    origin: [i32; 2],
    tile: [i32; 2],
    is_front: bool,
    merge: Merge,
}

impl<S: Shader, const DEFERRED: bool> Kernel for Shade<'_, '_, S, DEFERRED> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let FragmentJob { run, pieces, stamps, canvas, origin } = self.job;
        shade::<L, S, DEFERRED>(lanes, self.shader, run, pieces, stamps, canvas, *origin);
    }
}

#[inline(always)]
fn shade<L: Lanes, S: Shader, const DEFERRED: bool>(
    lanes: L,
    shader: &S,
    run: &Run<'_>,
    pieces: &[Piece],
    stamps: &mut [Stamp],
    canvas: &mut Canvas,
    origin: [i32; 2],
) {
    let (texture, state) = (shader.texture(), &run.draw.state);
    let mut merge = Merge { blends: state.blends(), writes_depth: state.writes_depth(), ..Merge::default() };
    if let (false, Alpha::Mask(cutoff)) = (DEFERRED, state.alpha) {
        merge.cutoff = 256 - ((256.0 - cutoff * 255.0) as i32).clamp(0, 256);
    }
    for piece in pieces {
        let Some(corners) = run.vertices.corners(piece.triangle) else { continue };
        let (corners, extent) = (relative(corners, origin), Area::from(piece.extent));
        let triangle = Interpolation::new(run, piece.triangle, corners, &piece.basis, extent, texture.is_some());
        let (mapping, field) = match texture {
            Some(texture) => Mapping::new(&triangle, texture, run.vertices.uv_origin, [corners[0], corners[1]], extent),
            None => (Mapping::default(), LodField::NONE),
        };
        if !DEFERRED && merge.writes_depth {
            (merge.depth, merge.order) =
                (depth_plane(&piece.basis, corners[2]), piece.triangle.order as i32 ^ i32::MIN);
        }
        let painter = Painter {
            lanes,
            shader,
            varyings: <S::Varyings<L>>::set_up(&triangle, 0),
            mapping,
            perspective: triangle.perspective.as_ref().map(|perspective| (perspective.plane, perspective.power)),
            origin: [extent.left, extent.top],
            tile: [(origin[0] + 128) >> SUBPIXEL_BITS, (origin[1] + 128) >> SUBPIXEL_BITS],
            is_front: piece.triangle.side == 0,
            merge,
        };
        let stamps = &mut stamps[piece.stamps[0] as usize..piece.stamps[1] as usize];
        painter.paint::<DEFERRED>(&field, stamps, canvas);
    }
}

/// The levels of detail of the current row of cells, each worked out when first needed.
struct LodRow {
    row: i32,
    known: u16,
    levels: [Lod; TILE / 4],
}

impl LodRow {
    #[inline(always)]
    fn get(&mut self, field: &LodField, cell: [i32; 2]) -> Lod {
        if cell[1] != self.row {
            (self.row, self.known) = (cell[1], 0);
        }
        let column = cell[0] as usize % self.levels.len();
        if self.known >> column & 1 == 0 {
            (self.levels[column], self.known) = (field.of_cell(cell), self.known | 1 << column);
        }
        self.levels[column]
    }
}

impl<L: Lanes, S: Shader> Painter<'_, L, S> {
    #[inline(always)]
    fn paint<const DEFERRED: bool>(&self, field: &LodField, stamps: &mut [Stamp], canvas: &mut Canvas) {
        let texture = self.shader.texture();
        let mut lods = LodRow { row: -1, known: 0, levels: [Lod::FULL; _] };
        let (mut current_cell, mut lod, mut filtering) = ([-1; 2], Lod::FULL, None);
        for stamp in stamps {
            let (mut x, mut mask, mut kept) = (stamp.x, stamp.mask, 0);
            // A vector stamp is in one cell. A row of single lanes may cross several.
            loop {
                let mut end = TILE as i32;
                if let Some(texture) = texture {
                    let cell = field.cell(x, stamp.y);
                    if cell != current_cell {
                        (current_cell, lod) = (cell, lods.get(field, cell));
                        filtering = Some(texture.filtering(lod));
                    }
                    end = field.end_of(cell[0]);
                }
                loop {
                    if L::COUNT > 1 || mask & 1 != 0 {
                        let bits = self.block::<DEFERRED>([x, stamp.y], mask, filtering.as_ref(), lod, canvas);
                        kept |= bits << (x - stamp.x);
                    }
                    (x, mask) = (x + 1, if L::COUNT > 1 { 0 } else { mask >> 1 });
                    if (mask == 0) | (texture.is_some() & (x >= end)) {
                        break;
                    }
                }
                if mask == 0 {
                    break;
                }
            }
            if !DEFERRED {
                stamp.mask = kept;
            }
        }
    }

    /// Shades the lanes of `mask` in one block, and returns those that were kept.
    #[inline(always)]
    fn block<const DEFERRED: bool>(
        &self,
        [x, y]: [i32; 2],
        mask: u64,
        filtering: Option<&Filtering<'_>>,
        lod: Lod,
        canvas: &mut Canvas,
    ) -> u64 {
        let (lanes, [columns, rows]) = (self.lanes, Int::block_offsets(self.lanes));
        let offset = [columns + (x - self.origin[0]), rows + (y - self.origin[1])];
        let (varyings, [mut u, mut v]) = match self.perspective {
            Some((plane, power)) => {
                let reciprocal = columns.with(lanes.reciprocal(plane.at(offset).raw, power));
                self.interpolate(&Spot { offset, reciprocal: Some(reciprocal) })
            }
            None => self.interpolate(&Spot { offset, reciprocal: None }),
        };
        let texel = match filtering {
            Some(filtering) => {
                if let Some(([wrap_u, wrap_v], bits)) = self.mapping.wrapping {
                    (u, v) = (wrap_u.fraction(u, bits), wrap_v.fraction(v, bits));
                }
                filtering.sample(filtering.method, [u, v])
            }
            None => Color::of_pixel(columns.constant(-1)),
        };
        let pixel = [columns + (x + self.tile[0]), rows + (y + self.tile[1])];
        let covered = lanes.mask_of_bits(if L::COUNT > 1 { mask } else { 1 });
        let mut fragment = Fragment { texel, lod, pixel, is_front: self.is_front, kept: covered, shader: PhantomData };
        let color = self.shader.fragment(varyings, &mut fragment);

        let (at, opaque) = (block_at::<L>(x, y), color.pixel() | 0xff << 24);
        if DEFERRED {
            opaque.store_where(covered, &mut canvas.color[at..]);
            return 0;
        }
        let kept = fragment.kept & color.alpha_byte().greater(columns.constant(self.merge.cutoff - 1));
        if L::COUNT == 1 && lanes.mask_to_bits(kept) == 0 {
            return 0;
        }
        if self.merge.blends {
            let under = Color::of_pixel(Int::load(lanes, &canvas.color[at..]));
            color.over(under).pixel().store_where(kept, &mut canvas.color[at..]);
            return 0;
        }
        opaque.store_where(kept, &mut canvas.color[at..]);
        if self.merge.writes_depth {
            self.merge.depth.at(offset).store_where(kept, &mut canvas.depth[at..]);
            columns.constant(self.merge.order).store_where(kept, &mut canvas.order[at..]);
        }
        lanes.mask_to_bits(kept)
    }

    #[inline(always)]
    fn interpolate(&self, spot: &Spot<L>) -> (S::Varyings<L>, [Int<L>; 2]) {
        (<S::Varyings<L>>::evaluate(&self.varyings, spot), self.mapping.coordinates(spot))
    }
}
