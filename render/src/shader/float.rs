//! Floating-point numbers across lanes.

use core::ops::{Add, Div, Mul, Neg, Sub};

use super::fixed::ONE;
use super::{Fixed, Lanes, Mask, Operand};
use crate::lanes::Int;

/// An `f32` in each lane. Every operation is correctly rounded, so all machines agree.
///
/// An emulator takes several nanoseconds over each one: in a fragment stage, prefer [`Fixed`].
/// The right-hand side of an operator can be another `Float` or an `f32`.
#[derive(Clone, Copy)]
pub struct Float<L: Lanes> {
    lanes: L,
    raw: L::Float,
}

impl<L: Lanes> Float<L> {
    /// `value` in the same lanes.
    #[inline(always)]
    pub fn constant(self, value: f32) -> Self {
        Self::of_bits(Int::splat(self.lanes, value.to_bits() as i32))
    }

    /// The square root.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self { raw: self.lanes.sqrt(self.raw), ..self }
    }

    /// The lanes where this is greater.
    #[inline(always)]
    pub fn greater(self, other: impl Operand<Self>) -> Mask<L> {
        Mask { lanes: self.lanes, raw: self.lanes.float_greater(self.raw, other.across(self).raw) }
    }

    /// This, but `other` in the lanes of `mask`.
    #[inline(always)]
    pub fn replace(self, mask: Mask<L>, other: impl Operand<Self>) -> Self {
        Self::of_bits(other.across(self).bits().or_else(mask.raw, self.bits()))
    }

    /// As a fixed-point number: the nearest end of the range if it is beyond it, and 0 for NaN.
    #[inline(always)]
    pub fn to_fixed(self) -> Fixed<L> {
        Fixed((self * ONE as f32).to_int())
    }

    #[inline(always)]
    pub(crate) fn to_int(self) -> Int<L> {
        Int { lanes: self.lanes, raw: self.lanes.float_to_int(self.raw) }
    }

    #[inline(always)]
    pub(crate) fn of_int(value: Int<L>) -> Self {
        Self { lanes: value.lanes, raw: value.lanes.float_of_int(value.raw) }
    }

    #[inline(always)]
    pub(crate) fn of_bits(bits: Int<L>) -> Self {
        Self { lanes: bits.lanes, raw: bits.lanes.float_of_bits(bits.raw) }
    }

    #[inline(always)]
    pub(crate) fn bits(self) -> Int<L> {
        Int { lanes: self.lanes, raw: self.lanes.float_to_bits(self.raw) }
    }
}

impl<L: Lanes> Operand<Self> for Float<L> {
    #[inline(always)]
    fn across(self, _: Self) -> Self {
        self
    }
}

impl<L: Lanes> Operand<Float<L>> for f32 {
    #[inline(always)]
    fn across(self, like: Float<L>) -> Float<L> {
        like.constant(self)
    }
}

impl<L: Lanes, T: Operand<Self>> Add<T> for Float<L> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: T) -> Self {
        Self { raw: self.raw + other.across(self).raw, ..self }
    }
}

impl<L: Lanes, T: Operand<Self>> Sub<T> for Float<L> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: T) -> Self {
        Self { raw: self.raw - other.across(self).raw, ..self }
    }
}

impl<L: Lanes, T: Operand<Self>> Mul<T> for Float<L> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: T) -> Self {
        Self { raw: self.raw * other.across(self).raw, ..self }
    }
}

impl<L: Lanes, T: Operand<Self>> Div<T> for Float<L> {
    type Output = Self;
    #[inline(always)]
    fn div(self, other: T) -> Self {
        Self { raw: self.raw / other.across(self).raw, ..self }
    }
}

impl<L: Lanes> Neg for Float<L> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self::of_bits(self.bits() + i32::MIN)
    }
}
