//! The depth test of one triangle on a single lane. It is written for an emulator, to which a branch, a load or a store
//! costs as much as five additions.

use super::TILE;
use super::canvas::{PIXELS, pixel_at};
use super::depth::{DepthBuffer, key_of, nearest_key};
use super::narrow::{MOST_BOX_AREA, STRIP_WIDTH, Strip};
use super::raster::Outline;
use super::spans::Spans;
use super::stamp::Stamp;
use crate::lanes::invariant;
use crate::rect::Area;

/// Writes a stamp for each row with pixels that pass, and returns how many.
#[inline(always)]
pub(super) fn draw<const WRITES: bool>(outline: &Outline, buffer: &mut DepthBuffer, stamps: &mut [Stamp]) -> usize {
    let (edges, extent) = (&outline.edges, outline.edges.extent);
    if extent.is_empty() {
        return 0;
    }
    let is_cut = outline.scissor.is_some_and(|scissor| extent.intersect(scissor) != extent);
    if edges.is_small & (extent.width() <= STRIP_WIDTH) & !is_cut && edges.box_area < MOST_BOX_AREA {
        return draw_narrow::<WRITES>(outline, buffer, stamps);
    }
    let area = outline.area();
    if area.is_empty() || (edges.is_small && is_hidden(area, outline.depths.map_or(i64::MAX, nearest_key), buffer)) {
        return 0;
    }
    draw_spans::<WRITES>(outline, area, buffer, stamps)
}

/// Looking at a few pixels costs less than setting a triangle up.
#[inline(always)]
fn is_hidden(area: Area, nearest: i64, buffer: &mut DepthBuffer) -> bool {
    let (mut x, mut y) = (area.left, area.top);
    while buffer.keys()[pixel_at(x, y)] > nearest {
        let wraps = i32::from(x >= area.right);
        (x, y) = (x + 1 - (area.width() & -wraps), y + wraps);
        if y > area.bottom {
            return true;
        }
    }
    false
}

#[inline(always)]
fn draw_narrow<const WRITES: bool>(outline: &Outline, buffer: &mut DepthBuffer, stamps: &mut [Stamp]) -> usize {
    let extent = outline.edges.extent;
    let mut strip = Strip::new(outline.edges.coverage(), extent);
    if !strip.skip_hidden(outline.depths.map_or(i64::MAX, nearest_key), buffer) {
        return 0;
    }
    let (depth, label) = (outline.depth_plane(), outline.label.moved(extent.left, extent.top));
    let (mut count, mut mask) = (0, 0);
    loop {
        let (x, y, at) = strip.peek();
        let (key, stored) = (key_of(depth.at_pixel(x, y), outline.rank), &mut buffer.keys()[at]);
        mask |= u64::from(key > *stored) << x;
        if WRITES {
            *stored = key.max(*stored);
        }
        stamps[count % TILE] = Stamp { mask, label: label.moved(0, y) };
        let has_more = strip.advance();
        count += usize::from(!strip.has_row(y) & (mask != 0));
        mask &= u64::from(strip.has_row(y)).wrapping_neg();
        if !has_more {
            return count;
        }
    }
}

#[inline(always)]
fn draw_spans<const WRITES: bool>(
    outline: &Outline,
    area: Area,
    buffer: &mut DepthBuffer,
    stamps: &mut [Stamp],
) -> usize {
    let (Area { left, top, .. }, depth) = (outline.edges.extent, outline.depth_plane());
    let mut spans = Spans::new(&outline.edges.coverage(), [area.left - left, area.right - left], area.top - top, 1);
    let (across, down) = (i64::from(depth.dx) << 32, i64::from(depth.dy) << 32);
    let mut row_key = key_of(depth.at_pixel(0, area.top - top), outline.rank);
    let (mut label, mut count) = (outline.label.moved(left, area.top), 0);
    loop {
        let [first, last] = spans.next_row();
        if first <= last {
            let (key, label) = (row_key.wrapping_add(across.wrapping_mul(first)), label.moved(first as i32, 0));
            let at = pixel_at(label.x().into(), label.y().into());
            let mask = test_span::<WRITES>(key, across, buffer, at, (last - first) as usize);
            stamps[count % TILE] = Stamp { mask, label };
            count += usize::from(mask != 0);
        }
        if i64::from(label.y()) == invariant(area.bottom.into(), row_key) {
            return count;
        }
        (row_key, label) = (row_key.wrapping_add(invariant(down, row_key)), label.moved(0, 1));
    }
}

/// Tests the pixel at `at`, whose key is `key`, and `more` after it. It goes from right to left, so that each answer
/// is shifted into the mask.
#[inline(always)]
fn test_span<const WRITES: bool>(key: i64, step: i64, buffer: &mut DepthBuffer, at: usize, more: usize) -> u64 {
    // Reading past the end does no harm.
    let group = if WRITES { 1 } else { 4 };
    let last = more | (group - 1);
    let (mut key, mut mask, mut next) = (key.wrapping_add(step.wrapping_mul(last as i64)), 0u64, at + last + 1 - group);
    loop {
        for stored in buffer.keys()[next % PIXELS..][..group].iter_mut().rev() {
            mask = (mask << 1) + u64::from(key > *stored);
            if WRITES {
                *stored = key.max(*stored);
            }
            key = key.wrapping_sub(step);
        }
        if next == at {
            return if WRITES { mask } else { mask & u64::MAX.wrapping_shr(63 - more as u32) };
        }
        next -= group;
    }
}
