//! Splitting a surface into tiles that different cores can write at once.
#![allow(unsafe_code, reason = "a rectangle of a slice is not a slice")]

use core::marker::PhantomData;

use super::shares::{Dealer, Share};
use super::{TILE, TILE_BITS};
use crate::Surface;
use crate::lanes::Lanes;
use crate::rect::Area;

/// The pixels of each tile that `region` touches, in rows.
pub(super) fn tile_areas(region: Area) -> impl Iterator<Item = Area> + Clone {
    (0..region.cells(TILE_BITS).count()).map(move |index| tile_area(region, index))
}

fn tile_area(region: Area, index: usize) -> Area {
    let tiles = region.cells(TILE_BITS);
    let (x, y) = (tiles.left + index as i32 % tiles.width(), tiles.top + index as i32 / tiles.width());
    Area { left: x, top: y, right: x, bottom: y }.pixels(TILE_BITS).intersect(region)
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

// SAFETY: likewise, and sharing it gives no access.
unsafe impl Sync for Pixels<'_> {}

impl<'s> Pixels<'s> {
    fn new(surface: &'s mut Surface<'_>, region: Area) -> Self {
        let picture = Area { left: 0, top: 0, right: surface.width() as i32 - 1, bottom: surface.height() as i32 - 1 };
        assert!(!region.is_empty() && region.intersect(picture) == region, "the region is within the surface");
        Self { first: surface.pixels.as_mut_ptr(), stride: surface.stride, borrow: PhantomData }
    }
}

/// A window for each of [`tile_areas`].
pub(super) fn windows<'s>(surface: &'s mut Surface<'_>, region: Area) -> impl Iterator<Item = Window<'s>> + Send {
    let pixels = Pixels::new(surface, region);
    tile_areas(region).map(move |area| Window { pixels, area })
}

/// The same windows with their numbers, each to one of the workers that ask.
pub(super) fn dealt_windows<'s>(
    surface: &'s mut Surface<'_>,
    region: Area,
    shares: &'s mut [Share],
) -> impl Fn(usize) -> Option<(usize, Window<'s>)> + Sync {
    let (pixels, dealer) = (Pixels::new(surface, region), Dealer::new(shares, region.cells(TILE_BITS).count()));
    move |worker| dealer.next(worker).map(|index| (index, Window { pixels, area: tile_area(region, index) }))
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
