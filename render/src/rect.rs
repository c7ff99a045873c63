//! Rectangles of pixels.

/// A rectangle of pixels, counted from the picture's top left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    /// The first column. It may lie outside the picture.
    pub x: i32,
    /// The first row.
    pub y: i32,
    /// How many columns.
    pub width: u32,
    /// How many rows.
    pub height: u32,
}

impl Rect {
    /// A rectangle from its top left corner and its size.
    pub const fn new(x: i32, y: i32, width: u32, height: u32) -> Self {
        Self { x, y, width, height }
    }
}

/// The pipeline's rectangle, of pixels or of tiles: both corners are inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Area {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

impl Area {
    pub const EMPTY: Self = Self { left: i32::MAX, top: i32::MAX, right: -1, bottom: -1 };

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        (self.left > self.right) | (self.top > self.bottom)
    }

    #[inline(always)]
    pub fn width(self) -> i32 {
        self.right - self.left + 1
    }

    #[inline(always)]
    pub fn height(self) -> i32 {
        self.bottom - self.top + 1
    }

    pub fn count(self) -> usize {
        self.width() as usize * self.height() as usize
    }

    #[inline(always)]
    pub fn intersect(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    /// The part within `limit`, if there is one.
    pub fn within(self, limit: Option<Rect>) -> Self {
        limit.map_or(self, |limit| self.intersect(limit.into()))
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    /// The same pixels, counted from another origin.
    #[inline(always)]
    pub fn relative_to(self, [x, y]: [i32; 2]) -> Self {
        Self { left: self.left - x, top: self.top - y, right: self.right - x, bottom: self.bottom - y }
    }

    /// The squares of `2^bits` pixels that this touches.
    #[inline(always)]
    pub fn cells(self, bits: u32) -> Self {
        Self { left: self.left >> bits, top: self.top >> bits, right: self.right >> bits, bottom: self.bottom >> bits }
    }

    /// The pixels of these squares of `2^bits`.
    #[inline(always)]
    pub fn pixels(self, bits: u32) -> Self {
        let (right, bottom) = (((self.right + 1) << bits) - 1, ((self.bottom + 1) << bits) - 1);
        Self { left: self.left << bits, top: self.top << bits, right, bottom }
    }
}

impl From<Rect> for Area {
    fn from(rect: Rect) -> Self {
        let last = |first: i32, count: u32| first.saturating_add_unsigned(count).saturating_sub(1);
        Self { left: rect.x, top: rect.y, right: last(rect.x, rect.width), bottom: last(rect.y, rect.height) }
    }
}

impl From<[u8; 4]> for Area {
    #[inline(always)]
    fn from([left, top, right, bottom]: [u8; 4]) -> Self {
        Self { left: left.into(), top: top.into(), right: right.into(), bottom: bottom.into() }
    }
}
