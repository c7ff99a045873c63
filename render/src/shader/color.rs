//! Colours across lanes.

use core::ops::{Add, Mul};

use super::{Fixed, Lanes, Mask, Operand};
use crate::lanes::Int;

/// Red, green, blue and alpha bytes as `0xAARRGGBB`.
#[inline(always)]
pub(crate) fn pack_color(rgba: [u8; 4]) -> u32 {
    u32::from_be_bytes(rgba).rotate_right(8)
}

/// The channels of `0xAARRGGBB` as red, green, blue and alpha from 0 to 1.
#[inline(always)]
pub(super) fn channels<L: Lanes>(pixel: Int<L>) -> [Fixed<L>; 4] {
    [of_byte((pixel >> 16) & 255), of_byte((pixel >> 8) & 255), of_byte(pixel & 255), of_byte((pixel >> 24) & 255)]
}

#[inline(always)]
fn of_byte<L: Lanes>(byte: Int<L>) -> Fixed<L> {
    Fixed((byte << 8) + byte + (byte >> 7))
}

/// A display-encoded colour in each lane, with eight bits for each of red, green, blue and alpha.
///
/// `+` saturates, and `*` multiplies channel by channel. The right-hand side can be another `Color` or an `[u8; 4]`.
/// Every factor and amount is limited to 0 to 1.
#[derive(Clone, Copy)]
pub struct Color<L: Lanes> {
    pub(crate) lanes: L,
    pub(crate) raw: L::Rgba,
}

impl<L: Lanes> Color<L> {
    /// From red, green, blue and alpha.
    #[inline(always)]
    pub fn new(channels: [Fixed<L>; 4]) -> Self {
        Self::of_pixel(channels[0].0.constant(-1)).modulate(channels)
    }

    /// `rgba` in the same lanes.
    #[inline(always)]
    pub fn constant(self, rgba: [u8; 4]) -> Self {
        Self::of_pixel(Int::splat(self.lanes, pack_color(rgba) as i32))
    }

    /// Red, green, blue and alpha, from 0 to 1.
    #[inline(always)]
    pub fn channels(self) -> [Fixed<L>; 4] {
        channels(self.pixel())
    }

    /// Alpha, from 0 to 1.
    #[inline(always)]
    pub fn alpha(self) -> Fixed<L> {
        of_byte(self.alpha_byte())
    }

    /// Darkened by `light`, with the same alpha.
    #[inline(always)]
    pub fn scale(self, light: Fixed<L>) -> Self {
        Self { raw: self.lanes.scale(self.raw, light.weight()), ..self }
    }

    /// With a factor for each of red, green, blue and alpha.
    #[inline(always)]
    pub fn modulate(self, [red, green, blue, alpha]: [Fixed<L>; 4]) -> Self {
        let weights = [red.weight(), green.weight(), blue.weight(), alpha.weight()];
        Self { raw: self.lanes.modulate(self.raw, weights), ..self }
    }

    /// This where `amount` is 0, and `other` where it is 1.
    #[inline(always)]
    pub fn mix(self, other: impl Operand<Self>, amount: Fixed<L>) -> Self {
        Self { raw: self.lanes.lerp(self.raw, other.across(self).raw, amount.weight()), ..self }
    }

    /// This, but `other` in the lanes of `mask`.
    #[inline(always)]
    pub fn replace(self, mask: Mask<L>, other: impl Operand<Self>) -> Self {
        Self::of_pixel(other.across(self).pixel().or_else(mask.raw, self.pixel()))
    }

    #[inline(always)]
    pub(crate) fn of_pixel(pixel: Int<L>) -> Self {
        Self { lanes: pixel.lanes, raw: pixel.lanes.unpack(pixel.raw) }
    }

    #[inline(always)]
    pub(crate) fn pixel(self) -> Int<L> {
        Int { lanes: self.lanes, raw: self.lanes.pack(self.raw) }
    }

    #[inline(always)]
    pub(crate) fn alpha_byte(self) -> Int<L> {
        Int { lanes: self.lanes, raw: self.lanes.alpha(self.raw) }
    }

    /// This laid over a premultiplied colour.
    #[inline(always)]
    pub(crate) fn over(self, under: Self) -> Self {
        let alpha = self.alpha_byte();
        Self { raw: self.lanes.lerp(under.raw, self.lanes.opaque(self.raw), (alpha + (alpha >> 7)).raw), ..self }
    }
}

impl<L: Lanes> Operand<Self> for Color<L> {
    #[inline(always)]
    fn across(self, _: Self) -> Self {
        self
    }
}

impl<L: Lanes> Operand<Color<L>> for [u8; 4] {
    #[inline(always)]
    fn across(self, like: Color<L>) -> Color<L> {
        like.constant(self)
    }
}

impl<L: Lanes, T: Operand<Self>> Add<T> for Color<L> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: T) -> Self {
        Self { raw: self.lanes.add_saturating(self.raw, other.across(self).raw), ..self }
    }
}

impl<L: Lanes, T: Operand<Self>> Mul<T> for Color<L> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: T) -> Self {
        self.modulate(other.across(self).channels())
    }
}
