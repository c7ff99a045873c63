//! A tile's pixels while it is drawn. They are stored block by block, so that each group of lanes is contiguous.

use bytemuck::{Pod, Zeroable};

use super::TILE;
use super::depth::DepthBuffer;
use super::windows::Window;
use crate::Backend;
use crate::lanes::{Int, Kernel, Lanes};
use crate::rect::Area;
use crate::texture::average;

pub(super) const PIXELS: usize = TILE * TILE;
pub(super) const WHOLE_TILE: Area = Area { left: 0, top: 0, right: TILE as i32 - 1, bottom: TILE as i32 - 1 };

/// What a frame delivers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Color,
    Depth,
}

/// One sample of each of a tile's pixels.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Canvas {
    /// The extra words let a whole row start anywhere, and keep a pixel's colour and depth from sharing a cache set.
    pub(super) color: [u32; PIXELS + 80],
    pub(super) depth: DepthBuffer,
}

/// The first word of the block whose top left pixel is at `x` and `y`.
#[inline(always)]
pub(super) fn block_at<L: Lanes>(x: i32, y: i32) -> usize {
    (y as usize * TILE + x as usize * L::HEIGHT) & (PIXELS - L::COUNT)
}

/// Where a single lane keeps a pixel.
#[inline(always)]
pub(super) fn pixel_at(x: i32, y: i32) -> usize {
    (y as usize * TILE).wrapping_add(x as usize) % PIXELS
}

/// The width and height of a back end's blocks.
pub(crate) fn block_size(backend: Backend) -> [usize; 2] {
    struct Ask;
    impl Kernel for Ask {
        type Output = [usize; 2];
        fn run<L: Lanes>(self, _: L) -> [usize; 2] {
            [L::WIDTH, L::HEIGHT]
        }
    }
    backend.run(Ask)
}

/// Stores two words at a time, which halves an emulator's work.
#[inline(always)]
pub(super) fn fill(words: &mut [u32], value: u32) {
    let (before, pairs, after) = bytemuck::pod_align_to_mut::<u32, [u64; 8]>(words);
    before.fill(value);
    pairs.fill([u64::from(value) << 32 | u64::from(value); 8]);
    after.fill(value);
}

impl Canvas {
    /// Leaves what the frame delivers in the colours of the first of a tile's canvases.
    #[inline(always)]
    pub(super) fn resolve<L: Lanes>(lanes: L, samples: &mut [Self], content: Content) {
        match (samples, content) {
            ([first, ..], Content::Depth) => {
                for at in (0..PIXELS).step_by(L::COUNT) {
                    first.depth.load(lanes, at).max(Int::splat(lanes, 0)).store(&mut first.color[at..]);
                }
            }
            ([first, second, third, fourth], Content::Color) => {
                for (index, out) in first.color[..PIXELS].iter_mut().enumerate() {
                    *out = average([*out, second.color[index], third.color[index], fourth.color[index]]);
                }
            }
            _ => {}
        }
    }

    /// The colours of `area`, which is in one tile, row by row.
    pub fn colors(&self, area: Area, block: [usize; 2]) -> impl Iterator<Item = u32> {
        let inside = |first: i32, last: i32| first as usize % TILE..=last as usize % TILE;
        inside(area.top, area.bottom)
            .flat_map(move |y| inside(area.left, area.right).map(move |x| self.color_at(x, y, block)))
    }

    #[inline(always)]
    fn color_at(&self, x: usize, y: usize, [width, height]: [usize; 2]) -> u32 {
        let (column, row) = (x & (width - 1), y & (height - 1));
        self.color[((y - row) * TILE + (x - column) * height + row * width + column) % PIXELS]
    }

    #[inline(always)]
    pub(super) fn write_to<L: Lanes>(&self, lanes: L, window: &mut Window<'_>) {
        let area = window.area();
        for y in area.top..area.bottom + 1 {
            window.prefetch_below(lanes, y);
            let (out, y) = (window.row(y), y as usize % TILE);
            let row = y % L::HEIGHT;
            if let Some(out) = out.first_chunk_mut::<TILE>() {
                copy_row::<L>(&self.color[(y - row) * TILE..][..TILE * L::HEIGHT], row, out);
            } else {
                for (x, out) in (area.left as usize % TILE..).zip(out) {
                    *out = self.color_at(x, y, [L::WIDTH, L::HEIGHT]);
                }
            }
        }
    }
}

/// Copies one row of pixels out of a row of blocks.
#[inline(always)]
fn copy_row<L: Lanes>(blocks: &[u32], row: usize, out: &mut [u32; TILE]) {
    if L::HEIGHT > 1 {
        for (out, block) in out.chunks_exact_mut(L::WIDTH).zip(blocks.chunks_exact(L::COUNT)) {
            out.copy_from_slice(&block[row * L::WIDTH..][..L::WIDTH]);
        }
    } else if let Ok(parts) = bytemuck::try_cast_slice_mut::<u32, [u64; 4]>(out) {
        for (out, part) in parts.iter_mut().zip(bytemuck::cast_slice(blocks)) {
            *out = *part;
            // Keeps this from becoming a call to `memcpy`: to an emulator, a call costs as much as the row.
            core::hint::black_box(());
        }
    } else {
        out.copy_from_slice(blocks);
    }
}
