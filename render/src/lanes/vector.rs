//! Every vector back end, written once on `fearless_simd`.
#![allow(unsafe_code, reason = "texel fetches are unchecked")]

use fearless_simd::prelude::*;

use super::extras::Extras;
use super::{Kernel, Ops};

pub(super) const LOW_HALF: u64 = 0xffff_ffff;
/// Whole numbers below 2^51 pass to and from `f64` in the mantissa of this.
const CARRIER: f64 = (3u64 << 51) as f64;

/// A colour is two vectors of 16-bit fields: blue and red, then green and alpha.
#[derive(Clone, Copy, Debug)]
pub struct Vector<S>(pub S);

impl<S: Extras> Vector<S> {
    #[inline(always)]
    fn odd_lanes(a: S::i32s) -> S::i32s {
        (a.bitcast::<S::u64s>() >> 32).bitcast()
    }

    #[inline(always)]
    fn join(even_in_low: S::u64s, odd_in_high: S::u64s) -> S::i32s {
        ((even_in_low & LOW_HALF) | (odd_in_high & !LOW_HALF)).bitcast()
    }

    #[inline(always)]
    pub(super) fn fields(low: S::i32s, high: S::i32s) -> S::u16s {
        (low | (high << 16)).bitcast()
    }

    #[inline(always)]
    fn lerp_fraction(self, a: [S::u16s; 2], b: [S::u16s; 2], weight: S::i32s) -> [S::u16s; 2] {
        [self.0.lerp_fraction(a[0], b[0], weight), self.0.lerp_fraction(a[1], b[1], weight)]
    }

    #[inline(always)]
    fn to_double(whole: S::u64s) -> S::f64s {
        (whole + CARRIER.to_bits()).bitcast::<S::f64s>() - CARRIER
    }

    /// The even and the odd lanes' quotients, rounded towards zero. Below 2^52 the division cannot round up to a
    /// whole number, so they are exact.
    #[inline(always)]
    fn quotients([even, odd]: [S::f64s; 2], unsigned_divisor: S::i32s) -> [S::u64s; 2] {
        let divisor: S::u64s = unsigned_divisor.bitcast();
        let (even, odd) = (even / Self::to_double(divisor & LOW_HALF), odd / Self::to_double(divisor >> 32));
        [(even.trunc() + CARRIER).bitcast(), (odd.trunc() + CARRIER).bitcast()]
    }
}

impl<S: Extras> Ops for Vector<S> {
    const WIDTH: usize = 4;
    const HEIGHT: usize = S::i32s::LEN / 4;
    type Int = S::i32s;
    type Float = S::f32s;
    type Mask = S::mask32s;
    type Rgba = [S::u16s; 2];
    type Footprint = [S::i32s; 4];

    #[inline(never)]
    fn call<K: Kernel>(self, kernel: K) -> K::Output {
        self.0.vectorize(
            #[inline(always)]
            || kernel.run(self),
        )
    }

    #[inline(always)]
    fn splat(self, value: i32) -> S::i32s {
        S::i32s::splat(self.0, value)
    }

    #[inline(always)]
    fn load(self, words: &[u32]) -> S::i32s {
        S::u32s::from_slice(self.0, &words[..Self::COUNT]).bitcast()
    }

    #[inline(always)]
    fn store(self, value: S::i32s, words: &mut [u32]) {
        value.bitcast::<S::u32s>().store_slice(&mut words[..Self::COUNT]);
    }

    #[inline(always)]
    fn add(self, a: S::i32s, b: S::i32s) -> S::i32s {
        a + b
    }

    #[inline(always)]
    fn sub(self, a: S::i32s, b: S::i32s) -> S::i32s {
        a - b
    }

    #[inline(always)]
    fn mul(self, a: S::i32s, b: S::i32s) -> S::i32s {
        a * b
    }

    #[inline(always)]
    fn and(self, a: S::i32s, b: S::i32s) -> S::i32s {
        a & b
    }

    #[inline(always)]
    fn or(self, a: S::i32s, b: S::i32s) -> S::i32s {
        a | b
    }

    #[inline(always)]
    fn shl(self, a: S::i32s, bits: u32) -> S::i32s {
        a << bits
    }

    #[inline(always)]
    fn shr(self, a: S::i32s, bits: u32) -> S::i32s {
        a >> bits
    }

    #[inline(always)]
    fn min(self, a: S::i32s, b: S::i32s) -> S::i32s {
        a.min(b)
    }

    #[inline(always)]
    fn max(self, a: S::i32s, b: S::i32s) -> S::i32s {
        a.max(b)
    }

    #[inline(always)]
    fn shl_each(self, a: S::i32s, bits: S::i32s) -> S::i32s {
        a << bits
    }

    #[inline(always)]
    fn shr_each(self, a: S::i32s, bits: S::i32s) -> S::i32s {
        a >> bits
    }

    #[inline(always)]
    fn dot_high(self, a: [S::i32s; 4], b: [i32; 4]) -> S::i32s {
        let (mut even, mut odd) = (S::u64s::splat(self.0, 0), S::u64s::splat(self.0, 0));
        for index in 0..4 {
            even += self.0.mul_even(a[index], self.splat(b[index]));
            odd += self.0.mul_even(Self::odd_lanes(a[index]), self.splat(b[index]));
        }
        Self::join(even >> 32, odd)
    }

    #[inline(always)]
    fn least(self, a: S::i32s) -> i32 {
        a.reduce_min()
    }

    #[inline(always)]
    fn greatest(self, a: S::i32s) -> i32 {
        a.reduce_max()
    }

    #[inline(always)]
    fn mul_shift(self, a: S::i32s, b: S::i32s, bits: u32) -> S::i32s {
        let odd = self.0.mul_even(Self::odd_lanes(a), Self::odd_lanes(b));
        Self::join(self.0.mul_even(a, b) >> bits, odd << (32 - bits))
    }

    #[inline(always)]
    fn mul_high(self, a: S::i32s, b: S::i32s) -> S::i32s {
        Self::join(self.0.mul_even_unsigned(a, b) >> 32, self.0.mul_even_unsigned(Self::odd_lanes(a), b))
    }

    #[inline(always)]
    fn reciprocal(self, a: S::i32s, power: u32) -> S::i32s {
        let dividend = S::f64s::splat(self.0, f64::from_bits(u64::from(1023 + power) << 52));
        let [even, odd] = Self::quotients([dividend; 2], a | 1);
        Self::join(even, odd << 32)
    }

    #[inline(always)]
    fn greater(self, a: S::i32s, b: S::i32s) -> S::mask32s {
        a.simd_gt(b)
    }

    #[inline(always)]
    fn equal(self, a: S::i32s, b: S::i32s) -> S::mask32s {
        a.simd_eq(b)
    }

    #[inline(always)]
    fn compare_products(self, [a, b]: [S::i32s; 2], [c, d]: [S::i32s; 2]) -> [S::mask32s; 2] {
        let even = self.0.mul_even(a, b) - self.0.mul_even(c, d);
        let odd = self.0.mul_even(Self::odd_lanes(a), Self::odd_lanes(b))
            - self.0.mul_even(Self::odd_lanes(c), Self::odd_lanes(d));
        let (high, low) = (Self::join(even >> 32, odd), Self::join(even, odd << 32));
        let is_negative = high.simd_lt(0);
        [(high | low).simd_ne(0) & !is_negative, is_negative]
    }

    #[inline(always)]
    fn look_up(self, table: &[u32], indices: [S::i32s; 3]) -> [S::i32s; 3] {
        self.0.look_up(table, indices)
    }

    #[inline(always)]
    fn weighted_quotient(self, [a, b]: [S::i32s; 2], [c, d]: [S::i32s; 2], divisor: S::i32s) -> S::i32s {
        let even = self.0.mul_even(a, c) + self.0.mul_even(b, d);
        let odd = self.0.mul_even(Self::odd_lanes(a), Self::odd_lanes(c))
            + self.0.mul_even(Self::odd_lanes(b), Self::odd_lanes(d));
        let (even, odd) = (Self::to_double(even), Self::to_double(odd));
        let [even, odd] = Self::quotients([even, odd], divisor);
        Self::join(even, odd << 32)
    }

    #[inline(always)]
    fn fixed_depth(self, bits: S::i32s) -> S::i32s {
        (bits + (30 << 23)).bitcast::<S::f32s>().to_int()
    }

    #[inline(always)]
    fn select(self, mask: S::mask32s, yes: S::i32s, no: S::i32s) -> S::i32s {
        mask.select(yes, no)
    }

    #[inline(always)]
    fn mask_to_bits(self, mask: S::mask32s) -> u64 {
        mask.to_bitmask()
    }

    #[inline(always)]
    fn mask_of_bits(self, bits: u64) -> S::mask32s {
        S::mask32s::from_bitmask(self.0, bits)
    }

    #[inline(always)]
    fn float_of_bits(self, bits: S::i32s) -> S::f32s {
        bits.bitcast()
    }

    #[inline(always)]
    fn float_to_bits(self, a: S::f32s) -> S::i32s {
        a.bitcast()
    }

    #[inline(always)]
    fn float_of_int(self, a: S::i32s) -> S::f32s {
        a.to_float()
    }

    #[inline(always)]
    fn float_to_int(self, a: S::f32s) -> S::i32s {
        a.to_int_precise()
    }

    #[inline(always)]
    fn float_greater(self, a: S::f32s, b: S::f32s) -> S::mask32s {
        a.simd_gt(b)
    }

    #[inline(always)]
    fn sqrt(self, a: S::f32s) -> S::f32s {
        a.sqrt()
    }

    #[inline(always)]
    fn unpack(self, pixel: S::i32s) -> Self::Rgba {
        let fields: S::u16s = pixel.bitcast();
        [fields & 0xff, fields >> 8]
    }

    #[inline(always)]
    fn pack(self, [blue_red, green_alpha]: Self::Rgba) -> S::i32s {
        (blue_red | (green_alpha << 8)).bitcast()
    }

    #[inline(always)]
    fn alpha(self, color: Self::Rgba) -> S::i32s {
        color[1].bitcast::<S::i32s>() >> 16
    }

    #[inline(always)]
    fn opaque(self, color: Self::Rgba) -> Self::Rgba {
        [color[0], (color[1].bitcast::<S::i32s>() | (0xff << 16)).bitcast()]
    }

    #[inline(always)]
    fn lerp(self, a: Self::Rgba, b: Self::Rgba, weight: S::i32s) -> Self::Rgba {
        let weight = Self::fields(weight, weight);
        [self.0.lerp_fields(a[0], b[0], weight), self.0.lerp_fields(a[1], b[1], weight)]
    }

    #[inline(always)]
    fn scale(self, color: Self::Rgba, weight: S::i32s) -> Self::Rgba {
        self.modulate(color, [weight, weight, weight, self.splat(256)])
    }

    #[inline(always)]
    fn modulate(self, color: Self::Rgba, [red, green, blue, alpha]: [S::i32s; 4]) -> Self::Rgba {
        [(color[0] * Self::fields(blue, red) + 128) >> 8, (color[1] * Self::fields(green, alpha) + 128) >> 8]
    }

    #[inline(always)]
    fn add_saturating(self, a: Self::Rgba, b: Self::Rgba) -> Self::Rgba {
        [(a[0] + b[0]).min(255), (a[1] + b[1]).min(255)]
    }

    #[inline(always)]
    unsafe fn gather(self, words: &[u32], index: S::i32s) -> S::i32s {
        let mut gathered = index;
        for lane in gathered.as_mut_slice() {
            // SAFETY: the caller keeps every index within `words`.
            *lane = unsafe { *words.get_unchecked(*lane as usize) } as i32;
        }
        gathered
    }

    #[inline(always)]
    unsafe fn footprint(self, words: &[u32], pair: &S::i32s) -> Self::Footprint {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.0.footprints(words, pair) }
    }

    #[inline(always)]
    unsafe fn top_left(self, words: &[u32], pair: &S::i32s) -> S::i32s {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.0.footprints(words, pair)[0] }
    }

    #[inline(always)]
    fn prefetch(self, words: &[u32], pair: &S::i32s) {
        // The diagonal meets every row of texels, whichever way the texture is turned.
        for step in 0..Self::HEIGHT {
            let lane = step * Self::WIDTH + step * (Self::WIDTH - 1) / (Self::HEIGHT - 1).max(1);
            // SAFETY: it is a reference. The volatile read keeps the compiler from extracting lanes one by one.
            let pair = unsafe { core::ptr::from_ref(&pair[lane]).read_volatile() };
            self.0.prefetch(words.as_ptr().wrapping_add(2 * pair as u32 as usize));
        }
    }

    #[inline(always)]
    fn has_bits(self, [a, b, c, d]: Self::Footprint, bits: u32) -> S::mask32s {
        ((a | b | c | d) & bits as i32).simd_ne(0)
    }

    #[inline(always)]
    fn bilinear(self, footprint: Self::Footprint, across: S::i32s, down: S::i32s) -> Self::Rgba {
        let [top_left, bottom_left, top_right, bottom_right] = footprint;
        let top = self.lerp_fraction(self.unpack(top_left), self.unpack(top_right), across);
        let bottom = self.lerp_fraction(self.unpack(bottom_left), self.unpack(bottom_right), across);
        self.lerp_fraction(top, bottom, down)
    }

    #[inline(always)]
    fn prefetch_line<T>(self, value: *const T) {
        self.0.prefetch(value.cast());
    }
}
