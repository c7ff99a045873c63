//! True or false in each lane.

use core::ops::{BitAnd, BitOr, Not};

use super::Lanes;

/// The result of a comparison. Lanes cannot branch apart, so a shader uses it to replace values or to discard.
#[derive(Clone, Copy)]
pub struct Mask<L: Lanes> {
    pub(crate) lanes: L,
    pub(crate) raw: L::Mask,
}

impl<L: Lanes> BitAnd for Mask<L> {
    type Output = Self;
    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self { raw: self.raw & other.raw, lanes: self.lanes }
    }
}

impl<L: Lanes> BitOr for Mask<L> {
    type Output = Self;
    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self { raw: self.raw | other.raw, lanes: self.lanes }
    }
}

impl<L: Lanes> Not for Mask<L> {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Self { raw: !self.raw, lanes: self.lanes }
    }
}
