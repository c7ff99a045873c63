//! From stamps to colours: each triangle is set up, and its pixels are textured and painted a batch at a time.

use super::batch::{BATCH_PATCHES, BATCH_PIXELS, Batch, Footing, Patch, Texels};
use super::canvas::{Canvas, block_at};
use super::depth::rank_of;
use super::edges::Edges;
use super::interpolate::Interpolation;
use super::lod::{LodField, LodRow};
use super::mapping::Mapping;
use super::paint::{Merge, PaintJob, Painting, Variation};
use super::run::{Class, Run, corners};
use super::shade_small::SmallJob;
use super::stamp::Stamp;
use super::texturing::Texturing;
use super::{SUBPIXEL_BITS, TILE};
use crate::lanes::{Kernel, Lanes};
use crate::material::{Job, Work};
use crate::{Alpha, Backend};

pub(super) static WHITE: Texels = [u32::MAX; _];

/// Stamps of one run to shade. Those of each triangle are together.
pub(super) struct Shade<'a> {
    pub run: &'a Run<'a>,
    pub stamps: &'a [Stamp],
    pub canvas: &'a mut Canvas,
    pub batch: &'a mut Batch,
    /// A bit for each pixel that has its colour.
    pub settled: &'a mut [u64],
    /// The tile's first sample, in subpixels.
    pub origin: [i32; 2],
    pub backend: Backend,
}

/// The top left pixel of the tile whose first sample is at `origin`.
#[inline(always)]
pub(super) fn corner_of(origin: [i32; 2]) -> [i32; 2] {
    [(origin[0] + 128) >> SUBPIXEL_BITS, (origin[1] + 128) >> SUBPIXEL_BITS]
}

impl Kernel for Shade<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(mut self, lanes: L) {
        let (run, mut others) = (self.run, u64::MAX);
        if run.class == Class::Deferred && run.needs.texture.is_none() {
            let mut job = SmallJob { run, stamps: self.stamps, canvas: self.canvas, origin: self.origin, others: 0 };
            run.draw.material.run(self.backend, Job(Work::Small(&mut job)));
            others = job.others;
        }
        if others == 0 {
            return;
        }
        let mut known = LodRow::new();
        for stamps in self.stamps.chunk_by(|one, other| one.label.triangle() == other.label.triangle()) {
            if others >> stamps[0].label.triangle() & 1 != 0 {
                self.triangle(lanes, stamps, &mut known);
            }
        }
    }
}

/// The least alpha that has an effect.
#[inline(always)]
pub(super) fn cutoff(alpha: Alpha) -> u16 {
    match alpha {
        Alpha::Opaque => 0,
        Alpha::Mask(cutoff) => 256 - ((256.0 - cutoff * 255.0) as u16).min(256),
        Alpha::Blend => 1,
    }
}

impl Shade<'_> {
    #[inline(always)]
    fn triangle<L: Lanes>(&mut self, lanes: L, stamps: &[Stamp], known: &mut LodRow) {
        let (run, state) = (self.run, &self.run.draw.state);
        let triangle = run.triangle(stamps[0].label.triangle());
        let corners = corners(run.vertices.arrays(), triangle, self.origin);
        let edges = Edges::new(corners[0], corners[1]);
        let (extent, basis) = (edges.extent, edges.basis());
        let across = Interpolation::new(run, triangle, corners, &basis, extent);
        let (weight, power) =
            across.perspective.as_ref().map(|perspective| (perspective.plane, perspective.power)).unwrap_or_default();
        let (footing, is_perspective) =
            (Footing { origin: [extent.left, extent.top], weight, power }, across.perspective.is_some());

        let (bends, mut varies) = (across.needs_perspective(run.needs.varyings, run.needs.tolerance), false);
        for (index, attribute) in self.batch.varyings.iter_mut().enumerate().take(run.needs.varyings) {
            varies |= across.set_up_varying(index, bends, attribute);
        }
        let merge = match run.class {
            Class::Deferred => Merge::Replace,
            _ if state.blends() => Merge::Blend,
            _ => Merge::Test,
        };
        let painting = Painting {
            footing,
            variation: if !varies {
                Variation::None
            } else if bends {
                Variation::Perspective
            } else {
                Variation::Affine
            },
            merge,
            cutoff: run.cutoff.into(),
            depth: (merge == Merge::Test && state.depth_write)
                .then(|| (edges.depth_plane(corners[2]), rank_of(triangle.order))),
            corner: corner_of(self.origin),
            is_front: triangle.side == 0,
        };

        let (mut texturing, mut field) = (None, LodField::NONE);
        if let Some(texture) = run.needs.texture {
            let mapping;
            (mapping, field) = Mapping::new(&across, texture, run.vertices.uv_origin, [corners[0], corners[1]], extent);
            // No blend of texels has more alpha than the highest bit among them allows.
            let top_bit = run.cutoff.min(128).checked_ilog2().filter(|_| run.needs.fades_with_texel);
            let visible_bits = top_bit.map_or(0, |bit| u32::MAX << (24 + bit));
            texturing = Some(Texturing { texture, mapping, footing, is_perspective, visible_bits });
        }

        known.forget();
        let (mut stamps, sole_lod) = (stamps, field.is_one_cell().then(|| field.of_cell([0, 0]).0));
        while !stamps.is_empty() {
            let count = match sole_lod {
                Some(lod) => list_whole::<L>(&mut stamps, lod, &mut self.batch.patches),
                None if L::COUNT > 1 => list_blocks::<L>(&mut stamps, &field, known, &mut self.batch.patches),
                None => list_rows(&mut stamps, &field, known, &mut self.batch.patches),
            };
            let Batch { texels, patches, varyings } = self.batch;
            let patches = &mut patches[..count];
            if let Some(texturing) = &texturing {
                texturing.read(lanes, patches, texels);
            }
            let texels = if texturing.is_some() { texels } else { &WHITE };
            let mut job = PaintJob { painting: &painting, varyings, patches, texels, canvas: self.canvas };
            run.draw.material.run(self.backend, Job(Work::Paint(&mut job)));
            if run.class == Class::Discarding {
                for patch in patches {
                    let (word, shift) = bitmap_place::<L>(patch.x, patch.y);
                    self.settled[word] |= patch.mask << shift;
                }
            }
        }
    }
}

/// Which word of a tile's bitmap the group of lanes at `x` and `y` is in, and how far up.
#[inline(always)]
pub(super) fn bitmap_place<L: Lanes>(x: u8, y: u8) -> (usize, u32) {
    if L::COUNT == 1 { (usize::from(y) % TILE, x.into()) } else { (block_at::<L>(x.into(), y.into()) / L::COUNT, 0) }
}

/// How many texels a stamp can need.
const fn stamp_pixels<L: Lanes>() -> usize {
    if L::COUNT == 1 { TILE } else { L::COUNT }
}

/// Takes as many stamps as fit in a batch, as one patch each. Returns how many.
#[inline(always)]
fn list_whole<L: Lanes>(stamps: &mut &[Stamp], lod: i32, patches: &mut [Patch; BATCH_PATCHES]) -> usize {
    let taken;
    (taken, *stamps) = stamps.split_at(stamps.len().min(BATCH_PATCHES.min(BATCH_PIXELS / stamp_pixels::<L>())));
    for (index, (stamp, patch)) in taken.iter().zip(patches).enumerate() {
        *patch = Patch { slot: (index * stamp_pixels::<L>()) as u16, lod, ..stamp.into() };
    }
    taken.len()
}

/// The same, with each block's own level of detail.
#[inline(always)]
fn list_blocks<L: Lanes>(
    stamps: &mut &[Stamp],
    field: &LodField,
    known: &mut LodRow,
    patches: &mut [Patch; BATCH_PATCHES],
) -> usize {
    let count = list_whole::<L>(stamps, 0, patches);
    for patch in &mut patches[..count] {
        patch.lod = known.get(field, field.cell(patch.x.into(), patch.y.into())).0;
    }
    count
}

/// The same, but a row of single lanes is cut where its level of detail changes.
#[inline(always)]
fn list_rows(
    stamps: &mut &[Stamp],
    field: &LodField,
    known: &mut LodRow,
    patches: &mut [Patch; BATCH_PATCHES],
) -> usize {
    let (most_patches, mut count, mut slot) = (field.cells_across(), 0, 0);
    while count + most_patches <= BATCH_PATCHES && slot + TILE <= BATCH_PIXELS {
        let Some(stamp) = stamps.split_off_first() else { break };
        let (mut x, mut mask) = (i32::from(stamp.label.x()), stamp.mask);
        while mask != 0 {
            let cell = field.cell(x, stamp.label.y().into());
            let width = (field.end_of(cell[0]) - x) as u32;
            let rest = mask >> 1 >> (width - 1);
            let (lod, inside) = (known.get(field, cell).0, mask ^ (rest << 1 << (width - 1)));
            patches[count % BATCH_PATCHES] = Patch {
                mask: inside,
                x: x as u8,
                y: stamp.label.y(),
                slot: (slot + (x as usize - usize::from(stamp.label.x()))) as u16,
                lod,
            };
            (count, x, mask) = (count + 1, x + width as i32, rest);
        }
        slot += TILE;
    }
    count
}
