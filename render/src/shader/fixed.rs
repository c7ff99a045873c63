//! Fixed-point numbers across lanes.

use core::ops::{Add, Mul, Neg, Sub};

use super::{Float, Lanes, Mask, Operand};
use crate::lanes::Int;

/// A number in each lane, from -32768 to 32768 in steps of 1/65536. Arithmetic wraps.
///
/// It is what shaders should mostly work in: an emulator runs it ten times faster than [`Float`].
/// The right-hand side of an operator can be another `Fixed` or an `f32`.
#[derive(Clone, Copy)]
pub struct Fixed<L: Lanes>(pub(crate) Int<L>);

pub(super) const ONE: i32 = 1 << 16;

impl<L: Lanes> Fixed<L> {
    /// `value` in the same lanes.
    #[inline(always)]
    pub fn constant(self, value: f32) -> Self {
        Self(self.0.constant((value * ONE as f32) as i32))
    }

    /// The lesser of the two.
    #[inline(always)]
    pub fn min(self, other: impl Operand<Self>) -> Self {
        Self(self.0.min(other.across(self).0))
    }

    /// The greater of the two.
    #[inline(always)]
    pub fn max(self, other: impl Operand<Self>) -> Self {
        Self(self.0.max(other.across(self).0))
    }

    /// Limited to 0 to 1.
    #[inline(always)]
    pub fn saturate(self) -> Self {
        self.max(0.0).min(1.0)
    }

    /// Without its sign.
    #[inline(always)]
    pub fn abs(self) -> Self {
        self.max(-self)
    }

    /// The whole number at or below it.
    #[inline(always)]
    pub fn floor(self) -> Self {
        Self(self.0 & -ONE)
    }

    /// What is left above [`floor`](Self::floor).
    #[inline(always)]
    pub fn fract(self) -> Self {
        Self(self.0 & (ONE - 1))
    }

    /// This where `amount` is 0, and `other` where it is 1.
    #[inline(always)]
    pub fn mix(self, other: impl Operand<Self>, amount: impl Operand<Self>) -> Self {
        self + (other.across(self) - self) * amount
    }

    /// The lanes where this is greater.
    #[inline(always)]
    pub fn greater(self, other: impl Operand<Self>) -> Mask<L> {
        Mask { lanes: self.0.lanes, raw: self.0.greater(other.across(self).0) }
    }

    /// The lanes where this is less.
    #[inline(always)]
    pub fn less(self, other: impl Operand<Self>) -> Mask<L> {
        other.across(self).greater(self)
    }

    /// This, but `other` in the lanes of `mask`.
    #[inline(always)]
    pub fn replace(self, mask: Mask<L>, other: impl Operand<Self>) -> Self {
        Self(other.across(self).0.or_else(mask.raw, self.0))
    }

    /// As a float, which can also divide and take square roots.
    #[inline(always)]
    pub fn to_float(self) -> Float<L> {
        Float::of_int(self.0) * (1.0 / ONE as f32)
    }

    #[inline(always)]
    pub(super) fn weight(self) -> L::Int {
        ((self.0 + 128) >> 8).saturate(256).raw
    }
}

impl<L: Lanes> Operand<Self> for Fixed<L> {
    #[inline(always)]
    fn across(self, _: Self) -> Self {
        self
    }
}

impl<L: Lanes> Operand<Fixed<L>> for f32 {
    #[inline(always)]
    fn across(self, like: Fixed<L>) -> Fixed<L> {
        like.constant(self)
    }
}

impl<L: Lanes, T: Operand<Self>> Add<T> for Fixed<L> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: T) -> Self {
        Self(self.0 + other.across(self).0)
    }
}

impl<L: Lanes, T: Operand<Self>> Sub<T> for Fixed<L> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: T) -> Self {
        Self(self.0 - other.across(self).0)
    }
}

impl<L: Lanes, T: Operand<Self>> Mul<T> for Fixed<L> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: T) -> Self {
        Self(self.0.mul_shift(other.across(self).0, 16))
    }
}

impl<L: Lanes> Neg for Fixed<L> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        self.constant(0.0) - self
    }
}
