//! Wrapping 32-bit lanes with operators, for the pipeline's own kernels.

use core::ops::{Add, BitAnd, BitOr, Mul, Shl, Shr, Sub};

use super::{Lanes, MAX_LANES};

#[derive(Clone, Copy)]
pub struct Int<L: Lanes> {
    pub(crate) lanes: L,
    pub(crate) raw: L::Int,
}

/// 0, 1, 2 and so on.
pub(crate) const fn counting<const N: usize>() -> [u32; N] {
    let (mut numbers, mut index) = ([0; N], 0);
    while index < N {
        numbers[index] = index as u32;
        index += 1;
    }
    numbers
}

const LANE_NUMBERS: [u32; MAX_LANES] = counting();

impl<L: Lanes> Int<L> {
    #[inline(always)]
    pub(crate) fn splat(lanes: L, value: i32) -> Self {
        Self { lanes, raw: lanes.splat(value) }
    }

    #[inline(always)]
    pub(crate) fn load(lanes: L, words: &[u32]) -> Self {
        Self { lanes, raw: lanes.load(words) }
    }

    /// 0, 1, 2 and so on.
    #[inline(always)]
    pub(crate) fn lane_numbers(lanes: L) -> Self {
        Self::load(lanes, &LANE_NUMBERS)
    }

    /// Each lane's column and row within its block of pixels.
    #[inline(always)]
    pub(crate) fn block_offsets(lanes: L) -> [Self; 2] {
        let numbers = Self::lane_numbers(lanes);
        [numbers & (L::WIDTH as i32 - 1), numbers >> L::WIDTH.trailing_zeros()]
    }

    #[inline(always)]
    pub(crate) fn with(self, raw: L::Int) -> Self {
        Self { lanes: self.lanes, raw }
    }

    #[inline(always)]
    pub(crate) fn constant(self, value: i32) -> Self {
        Self::splat(self.lanes, value)
    }

    #[inline(always)]
    pub(crate) fn store(self, words: &mut [u32]) {
        self.lanes.store(self.raw, words);
    }

    #[inline(always)]
    pub(crate) fn look_up(table: &[u32], [a, b, c]: [Self; 3]) -> [Self; 3] {
        let [first, second, third] = a.lanes.look_up(table, [a.raw, b.raw, c.raw]);
        [a.with(first), a.with(second), a.with(third)]
    }

    #[inline(always)]
    pub(crate) fn weighted_quotient([a, b]: [Self; 2], [c, d]: [Self; 2], divisor: Self) -> Self {
        a.with(a.lanes.weighted_quotient([a.raw, b.raw], [c.raw, d.raw], divisor.raw))
    }

    #[inline(always)]
    pub(crate) fn fixed_depth(self) -> Self {
        self.with(self.lanes.fixed_depth(self.raw))
    }

    #[inline(always)]
    pub(crate) fn lane(self, index: usize) -> i32 {
        let mut words = [0; MAX_LANES];
        self.store(&mut words);
        words[index % L::COUNT] as i32
    }

    /// Stores only the lanes in `mask`.
    #[inline(always)]
    pub(crate) fn store_where(self, mask: L::Mask, words: &mut [u32]) {
        self.or_else(mask, Self::load(self.lanes, words)).store(words);
    }

    /// This where `mask` is set, and `other` elsewhere.
    #[inline(always)]
    pub(crate) fn or_else(self, mask: L::Mask, other: Self) -> Self {
        self.with(self.lanes.select(mask, self.raw, other.raw))
    }

    #[inline(always)]
    pub(crate) fn min(self, other: Self) -> Self {
        self.with(self.lanes.min(self.raw, other.raw))
    }

    #[inline(always)]
    pub(crate) fn max(self, other: Self) -> Self {
        self.with(self.lanes.max(self.raw, other.raw))
    }

    #[inline(always)]
    pub(crate) fn saturate(self, limit: i32) -> Self {
        self.max(self.constant(0)).min(self.constant(limit))
    }

    /// `value`, as an operand beside this one, with a hint that the innermost loop does not change it.
    #[inline(always)]
    pub(crate) fn invariant(self, value: i32) -> Self {
        self.with(self.lanes.invariant(self.lanes.splat(value), self.raw))
    }

    /// The sum with a value that the innermost loop does not change.
    #[inline(always)]
    pub(crate) fn plus_invariant(self, value: Self) -> Self {
        self + self.with(self.lanes.invariant(value.raw, self.raw))
    }

    #[inline(always)]
    pub(crate) fn shift_left(self, bits: Self) -> Self {
        self.with(self.lanes.shl_each(self.raw, bits.raw))
    }

    #[inline(always)]
    pub(crate) fn shift_right(self, bits: Self) -> Self {
        self.with(self.lanes.shr_each(self.raw, bits.raw))
    }

    #[inline(always)]
    pub(crate) fn dot_high([a, b, c, d]: [Self; 4], factors: [i32; 4]) -> Self {
        a.with(a.lanes.dot_high([a.raw, b.raw, c.raw, d.raw], factors))
    }

    #[inline(always)]
    pub(crate) fn mul_shift(self, other: Self, bits: u32) -> Self {
        self.with(self.lanes.mul_shift(self.raw, other.raw, bits))
    }

    #[inline(always)]
    pub(crate) fn mul_high(self, other: Self) -> Self {
        self.with(self.lanes.mul_high(self.raw, other.raw))
    }

    #[inline(always)]
    pub(crate) fn greater(self, other: Self) -> L::Mask {
        self.lanes.greater(self.raw, other.raw)
    }

    #[inline(always)]
    pub(crate) fn equal(self, other: Self) -> L::Mask {
        self.lanes.equal(self.raw, other.raw)
    }

    #[inline(always)]
    pub(crate) fn not_negative(self) -> L::Mask {
        self.greater(self.constant(-1))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl<L: Lanes> $name for Int<L> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with(self.lanes.$op(self.raw, other.raw))
            }
        }

        impl<L: Lanes> $name<i32> for Int<L> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: i32) -> Self {
                self.$method(self.constant(other))
            }
        }
    )*};
}
operators!(Add add add, Sub sub sub, Mul mul mul, BitAnd bitand and, BitOr bitor or);

impl<L: Lanes> Shl<u32> for Int<L> {
    type Output = Self;
    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        self.with(self.lanes.shl(self.raw, bits))
    }
}

impl<L: Lanes> Shr<u32> for Int<L> {
    type Output = Self;
    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        self.with(self.lanes.shr(self.raw, bits))
    }
}
