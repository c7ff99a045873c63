//! The few operations that `fearless_simd` has no quick form of.
#![allow(unsafe_code, reason = "texel fetches are unchecked")]

use fearless_simd::prelude::*;

use super::Ops;
use super::vector::{LOW_HALF, Vector};

/// The defaults define the operations, and a back end overrides those that it has instructions for.
pub trait Extras: Simd {
    /// The 64-bit products of the even lanes.
    #[inline(always)]
    fn mul_even(self, a: Self::i32s, b: Self::i32s) -> Self::u64s {
        let (a, b): (Self::i64s, Self::i64s) = (a.bitcast(), b.bitcast());
        (((a << 32) >> 32) * ((b << 32) >> 32)).bitcast()
    }

    #[inline(always)]
    fn mul_even_unsigned(self, a: Self::i32s, b: Self::i32s) -> Self::u64s {
        (a.bitcast::<Self::u64s>() & LOW_HALF) * (b.bitcast::<Self::u64s>() & LOW_HALF)
    }

    #[inline(always)]
    fn lerp_fields(self, a: Self::u16s, b: Self::u16s, weight: Self::u16s) -> Self::u16s {
        ((a << 8) + (b - a) * weight + 128) >> 8
    }

    /// The same for a weight below 256, given once for both fields of a lane.
    #[inline(always)]
    fn lerp_fraction(self, a: Self::u16s, b: Self::u16s, weight: Self::i32s) -> Self::u16s {
        self.lerp_fields(a, b, Vector::<Self>::fields(weight, weight))
    }

    #[inline(always)]
    fn prefetch(self, _word: *const u32) {}

    #[inline(always)]
    fn look_up(self, table: &[u32], indices: [Self::i32s; 3]) -> [Self::i32s; 3] {
        let mut found = indices;
        for lane in found.iter_mut().flat_map(|index| index.as_mut_slice()) {
            *lane = table.get(*lane as usize).map_or(0, |&word| word as i32);
        }
        found
    }

    /// # Safety
    /// As for [`Ops::footprint`].
    #[inline(always)]
    unsafe fn footprints(self, words: &[u32], pair: &Self::i32s) -> [Self::i32s; 4] {
        let (lanes, first) = (Vector(self), *pair << 1);
        // SAFETY: the caller keeps all four texels within `words`.
        unsafe {
            [
                lanes.gather(words, first),
                lanes.gather(words, first + 1),
                lanes.gather(words, first + 2),
                lanes.gather(words, first + 3),
            ]
        }
    }
}

#[cfg(target_arch = "aarch64")]
impl Extras for fearless_simd::Neon {}
