//! Splitting a surface into tiles that different cores can write at once.
#![allow(unsafe_code, reason = "a rectangle of a slice is not a slice")]

use core::marker::PhantomData;

use super::{TILE, TILE_BITS};
use crate::Surface;
use crate::lanes::Lanes;
use crate::rect::Area;

/// The pixels of each tile that `region` touches, in rows.
pub(super) fn tile_areas(region: Area) -> impl Iterator<Item = Area> + Clone {
    let tiles = region.cells(TILE_BITS);
    let tile = |x: i32, y: i32| Area { left: x, top: y, right: x, bottom: y }.pixels(TILE_BITS);
    (tiles.top..=tiles.bottom).flat_map(move |y| (tiles.left..=tiles.right).map(move |x| tile(x, y).intersect(region)))
}

/// Sole access to one rectangle of a surface.
pub(super) struct Window<'s> {
    pixels: Pixels<'s>,
    area: Area,
}

#[derive(Clone, Copy)]
struct Pixels<'s> {
    first: *mut u32,
    stride: usize,
    borrow: PhantomData<&'s mut [u32]>,
}

// SAFETY: it is used only through windows, each of which is a `&mut` to pixels that no other has.
unsafe impl Send for Pixels<'_> {}

/// A window for each of [`tile_areas`].
pub(super) fn windows<'s>(surface: &'s mut Surface<'_>, region: Area) -> impl Iterator<Item = Window<'s>> + Send {
    let picture = Area { left: 0, top: 0, right: surface.width() as i32 - 1, bottom: surface.height() as i32 - 1 };
    assert!(!region.is_empty() && region.intersect(picture) == region, "the region is within the surface");
    let pixels = Pixels { first: surface.pixels.as_mut_ptr(), stride: surface.stride, borrow: PhantomData };
    tile_areas(region).map(move |area| Window { pixels, area })
}

impl Window<'_> {
    #[inline(always)]
    pub fn area(&self) -> Area {
        self.area
    }

    /// Starts to fetch the row eight below `y`: no processor foresees a stride this long.
    #[inline(always)]
    pub fn prefetch_below<L: Lanes>(&self, lanes: L, y: i32) {
        let start = self
            .pixels
            .first
            .wrapping_add((y + 8).min(self.area.bottom) as usize * self.pixels.stride + self.area.left as usize);
        for line in 0..TILE / 16 {
            lanes.prefetch_line(start.wrapping_add(16 * line));
        }
    }

    /// The window's part of a row of the picture.
    #[inline(always)]
    pub fn row(&mut self, y: i32) -> &mut [u32] {
        assert!((self.area.top..=self.area.bottom).contains(&y));
        let start = y as usize * self.pixels.stride + self.area.left as usize;
        // SAFETY: the area is within the surface, which is borrowed for as long as any window, and no two overlap.
        unsafe { core::slice::from_raw_parts_mut(self.pixels.first.add(start), self.area.width() as usize) }
    }
}
