//! Where each row of a triangle starts and ends, by stepping its edges' crossings.

use super::interpolate::Plane;
use crate::lanes::{invariant, quotient};

/// Crossings are rounded up by under 65 of these parts, and an edge's true crossing is never that near below a whole
/// pixel, because its step is below 2^23. So they are exact.
const FRACTION_BITS: u32 = 30;

/// How far one edge lets a row reach from the planes' origin, and its change from row to row.
#[derive(Clone, Copy)]
struct Limit {
    reach: i64,
    step: i64,
}

pub(super) struct Spans {
    /// A triangle has at most two edges on its left, and two on its right.
    limits: [[Limit; 2]; 2],
    /// How far the area reaches to the left and to the right.
    area: [i64; 2],
}

impl Spans {
    /// For blocks `height` rows high, from `first_row` down; a column counts if some row of the block is inside each
    /// edge. Rows and the columns `left` and `right` are measured from the planes' origin.
    #[inline(always)]
    pub fn new(edges: &[Plane; 3], [left, right]: [i32; 2], first_row: i32, height: i32) -> Self {
        let mut limits = [[Limit { reach: 1 << 40, step: 0 }; 2]; 2];
        let mut counts = [0; 2];
        for edge in edges {
            let (dy, side) = (i64::from(edge.dy), usize::from(edge.dx <= 0));
            let best = i64::from(edge.origin) + dy * i64::from(first_row) + (dy * i64::from(height - 1)).max(0);
            let limit = match edge.dx.unsigned_abs() {
                // A level edge is at the top or the bottom of the area, which the caller has trimmed to it.
                0 => continue,
                width => {
                    let share = |value: i64| quotient(value << FRACTION_BITS, width) + i64::from(value > 0);
                    Limit { reach: share(best), step: share(dy * i64::from(height)) }
                }
            };
            limits[side][counts[side] & 1] = limit;
            counts[side] += 1;
        }
        Self { limits, area: [(-left).into(), right.into()] }
    }

    /// The next row's first and last columns. The first is the greater if it is empty.
    #[inline(always)]
    pub fn next_row(&mut self) -> [i64; 2] {
        let mut reaches = self.area;
        for (reach, limits) in reaches.iter_mut().zip(&mut self.limits) {
            *reach = (limits[0].reach.min(limits[1].reach) >> FRACTION_BITS).min(invariant(*reach, limits[0].reach));
            limits.iter_mut().for_each(|limit| limit.reach += invariant(limit.step, limit.reach));
        }
        [-reaches[0], reaches[1]]
    }
}
