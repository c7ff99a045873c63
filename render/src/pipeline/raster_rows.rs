//! The depth test of one triangle on a single lane. It is written for an emulator, to which a branch, a load or a store
//! costs as much as five additions.

use super::TILE;
use super::canvas::PIXELS;
use super::depth::{DEPTH_SLACK, DepthBuffer, key_of};
use super::interpolate::{Plane, range};
use super::raster::Outline;
use super::run::fixed_depth;
use super::spans::Spans;
use super::stamp::Stamp;
use crate::rect::Area;

/// Writes a stamp for each row with pixels that pass, and returns how many.
#[inline(always)]
pub(super) fn draw<const WRITES: bool>(outline: &Outline, buffer: &mut DepthBuffer, stamps: &mut [Stamp]) -> usize {
    let (edges, extent) = (&outline.edges, outline.edges.extent);
    if extent.is_empty() {
        return 0;
    }
    let is_cut = outline.scissor.is_some_and(|scissor| extent.intersect(scissor) != extent);
    if edges.is_small & (extent.width() <= 4) & !is_cut && edges.has_short_functions {
        return draw_narrow::<WRITES>(outline, buffer, stamps);
    }
    let area = outline.area();
    if area.is_empty() || (edges.is_small && is_hidden(area, nearest_key(outline), buffer)) {
        return 0;
    }
    draw_spans::<WRITES>(outline, area, buffer, stamps)
}

/// No pixel of the triangle has a greater key.
#[inline(always)]
fn nearest_key(outline: &Outline) -> i64 {
    outline.depths.map_or(i64::MAX, |depths| i64::from(fixed_depth(range(depths).1 as i32) + DEPTH_SLACK + 1) << 32)
}

/// Looking at a few pixels costs less than setting a triangle up.
#[inline(always)]
fn is_hidden(area: Area, nearest: i64, buffer: &mut DepthBuffer) -> bool {
    let (mut x, mut y) = (area.left, area.top);
    while buffer.keys()[place(x, y)] > nearest {
        let wraps = i32::from(x >= area.right);
        (x, y) = (x + 1 - (area.width() & -wraps), y + wraps);
        if y > area.bottom {
            return true;
        }
    }
    false
}

#[inline(always)]
fn place(x: i32, y: i32) -> usize {
    (y as usize * TILE).wrapping_add(x as usize) % PIXELS
}

/// The covered pixels of an extent of at most 4 by 16, four bits to a row. Each edge's values along a row are the four
/// 16-bit fields of one number.
#[inline(always)]
fn narrow_coverage(edges: [Plane; 3], extent: Area) -> u64 {
    const ONES: i64 = 0x0001_0001_0001_0001;
    const COLUMNS: i64 = 0x0003_0002_0001_0000;
    const NOT_NEGATIVE: i64 = ONES << 15;
    /// Brings every fourth bit of each field together, in the top field.
    const INTERLEAVE: u64 = 1 << 45 | 1 << 30 | 1 << 15 | 1;
    let first_row = |edge: Plane| {
        i64::from(edge.origin + (1 << 15)).wrapping_mul(ONES).wrapping_add(i64::from(edge.dx).wrapping_mul(COLUMNS))
    };
    let step = |edge: Plane| i64::from(edge.dy).wrapping_mul(ONES);
    let mut values = [first_row(edges[0]), first_row(edges[1]), first_row(edges[2])];
    let steps = [step(edges[0]), step(edges[1]), step(edges[2])];
    let (mut covered, mut bits, wanted) = (0, 0, 4 * extent.height() as u32);
    loop {
        let mut signs: u64 = 0;
        for _ in 0..4 {
            signs = signs >> 4 | (values[0] & values[1] & values[2] & NOT_NEGATIVE) as u64;
            values.iter_mut().zip(steps).for_each(|(value, step)| *value = value.wrapping_add(step));
        }
        covered |= (signs.wrapping_mul(INTERLEAVE) >> 48).wrapping_shl(bits);
        bits += 16;
        if bits >= wanted {
            // Outside the extent a field may have overflowed, but only into those further out.
            let columns = (1u64.wrapping_shl(extent.width() as u32) - 1).wrapping_mul(u64::MAX / 15);
            return covered & columns & u64::MAX.wrapping_shr(wanted.wrapping_neg());
        }
    }
}

#[inline(always)]
fn draw_narrow<const WRITES: bool>(outline: &Outline, buffer: &mut DepthBuffer, stamps: &mut [Stamp]) -> usize {
    let extent = outline.edges.extent;
    let mut covered = narrow_coverage(outline.edges.small_coverage(), extent);
    let pixel = |covered: u64| {
        let bit = covered.trailing_zeros() as i32;
        (bit & 3, bit >> 2)
    };
    let (first, nearest) = (place(extent.left, extent.top), nearest_key(outline));
    loop {
        if covered == 0 {
            return 0;
        }
        let (x, y) = pixel(covered);
        if buffer.keys()[(first + place(x, y)) % PIXELS] <= nearest {
            break;
        }
        covered &= covered - 1;
    }
    let (depth, label) = (outline.depth_plane(), outline.label.moved(extent.left, extent.top));
    let (mut count, mut mask) = (0, 0);
    loop {
        let (x, y) = pixel(covered);
        let key = key_of(depth.at_pixel(x, y), outline.rank);
        let stored = &mut buffer.keys()[(first + place(x, y)) % PIXELS];
        mask |= u64::from(key > *stored) << x;
        if WRITES {
            *stored = key.max(*stored);
        }
        stamps[count % TILE] = Stamp { mask, label: label.moved(0, y) };
        covered &= covered - 1;
        let ends_row = covered >> (4 * y) & 15 == 0;
        count += usize::from(ends_row & (mask != 0));
        mask &= u64::from(ends_row).wrapping_sub(1);
        if covered == 0 {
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
    let (mut row, mut label, mut count) = (place(left, area.top), outline.label.moved(left, area.top), 0);
    loop {
        let [first, last] = spans.next_row();
        if first <= last {
            let (key, at) = (row_key.wrapping_add(across.wrapping_mul(first)), row.wrapping_add(first as usize));
            let mask = test_span::<WRITES>(key, across, buffer, at, (last - first) as usize);
            stamps[count % TILE] = Stamp { mask, label: label.moved(first as i32, 0) };
            count += usize::from(mask != 0);
        }
        if i32::from(label.y()) == area.bottom {
            return count;
        }
        (row_key, row, label) = (row_key.wrapping_add(down), row + TILE, label.moved(0, 1));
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
