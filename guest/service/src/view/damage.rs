//! Finds the part of the screen that has changed.

use embedded_graphics::geometry::{Point, Size};
use embedded_graphics::primitives::Rectangle;

/// The smallest rectangle outside which two pictures, `width` pixels wide, are the same.
///
/// Only pixels outside the rectangle found so far are compared, so a picture that changed all over costs little.
pub fn between(before: &[u32], after: &[u32], width: usize) -> Rectangle {
    let rows = || before.chunks_exact(width).zip(after.chunks_exact(width));
    let Some(top) = rows().position(|(old, new)| !same(old, new)) else { return Rectangle::zero() };
    let bottom = rows().rposition(|(old, new)| !same(old, new)).unwrap_or(top);
    let (mut left, mut right) = (width, 0);
    for (old, new) in rows().take(bottom + 1).skip(top) {
        left = (0..left).find(|&x| old[x] != new[x]).unwrap_or(left);
        right = (right..width).rfind(|&x| old[x] != new[x]).map_or(right, |x| x + 1);
    }
    Rectangle::new(Point::new(left as i32, top as i32), Size::new((right - left) as u32, (bottom + 1 - top) as u32))
}

/// The guest's `memcmp`, which `==` would call, goes byte by byte.
fn same(old: &[u32], new: &[u32]) -> bool {
    old.iter().zip(new).fold(0, |difference, (old, new)| difference | old ^ new) == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damage_is_the_box_round_any_two_changed_pixels() {
        let before = [7; 5 * 4];
        assert!(between(&before, &before, 5).is_zero_sized());
        for (first, second) in (0..20).flat_map(|first| (0..20).map(move |second| (first, second))) {
            let mut after = before;
            (after[first], after[second]) = (1, 2);
            let point = |index: usize| Point::new(index as i32 % 5, index as i32 / 5);
            assert_eq!(between(&before, &after, 5), Rectangle::with_corners(point(first), point(second)));
        }
    }
}
