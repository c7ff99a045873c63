//! The operations that kernels are written in. Each is exact, so every back end gives the same bits.

mod backend;
mod emulation;
#[cfg(any(
    all(target_arch = "x86_64", target_feature = "sse2"),
    all(target_arch = "aarch64", target_feature = "neon")
))]
mod extras;
mod int;
mod scalar;
#[cfg(any(
    all(target_arch = "x86_64", target_feature = "sse2"),
    all(target_arch = "aarch64", target_feature = "neon")
))]
mod vector;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod x86;

use core::ops::{Add, BitAnd, BitOr, Div, Mul, Not, Sub};

pub use backend::Kernel;
pub use backend::{Backend, UnknownBackend};
pub(crate) use emulation::{invariant, opaque, quotient};
pub(crate) use int::{Int, counting};
pub(crate) use scalar::{SCALAR, Scalar};

/// The most lanes that any back end has. Arrays that lanes walk are padded to a multiple of it.
pub(crate) const MAX_LANES: usize = 16;

/// A way to work on several vertices or pixels at once: one integer lane, or a processor's vectors.
///
/// A [`Shader`](crate::Shader) is generic over this trait and needs nothing of it but the name.
pub trait Lanes: Ops {}

impl<L: Ops> Lanes for L {}

/// What a back end supplies. Integer arithmetic wraps. Weights run from 0 to 256.
#[allow(unsafe_code, reason = "texel fetches are unchecked; `texture::filter` holds the proof")]
pub trait Ops: Copy + Send + Sync + 'static {
    /// The lanes cover a block of pixels this wide, in rows.
    const WIDTH: usize;
    const HEIGHT: usize;
    const COUNT: usize = Self::WIDTH * Self::HEIGHT;

    type Int: Copy;
    type Float: Copy
        + Add<Output = Self::Float>
        + Sub<Output = Self::Float>
        + Mul<Output = Self::Float>
        + Div<Output = Self::Float>;
    type Mask: Copy + BitAnd<Output = Self::Mask> + BitOr<Output = Self::Mask> + Not<Output = Self::Mask>;
    /// Four 8-bit channels, each with room for a product.
    type Rgba: Copy;
    /// Two by two texels.
    type Footprint: Copy;

    /// Runs a kernel as a function of its own, so that its loops have the registers to themselves.
    fn call<K: Kernel>(self, kernel: K) -> K::Output;

    /// `value`, with a hint that the innermost loop does not change it, and that it is needed along with `user`.
    #[inline(always)]
    fn invariant(self, value: Self::Int, _user: Self::Int) -> Self::Int {
        value
    }

    fn splat(self, value: i32) -> Self::Int;
    /// Reads the first `COUNT` words.
    fn load(self, words: &[u32]) -> Self::Int;
    fn store(self, value: Self::Int, words: &mut [u32]);

    fn add(self, a: Self::Int, b: Self::Int) -> Self::Int;
    fn sub(self, a: Self::Int, b: Self::Int) -> Self::Int;
    fn mul(self, a: Self::Int, b: Self::Int) -> Self::Int;
    fn and(self, a: Self::Int, b: Self::Int) -> Self::Int;
    fn or(self, a: Self::Int, b: Self::Int) -> Self::Int;
    fn shl(self, a: Self::Int, bits: u32) -> Self::Int;
    fn shr(self, a: Self::Int, bits: u32) -> Self::Int;
    fn min(self, a: Self::Int, b: Self::Int) -> Self::Int;
    fn max(self, a: Self::Int, b: Self::Int) -> Self::Int;
    /// Shifts each lane by its own count, from 0 to 31.
    fn shl_each(self, a: Self::Int, bits: Self::Int) -> Self::Int;
    fn shr_each(self, a: Self::Int, bits: Self::Int) -> Self::Int;
    /// The top half of the 64-bit dot product, with `a` within 2^30 of zero.
    fn dot_high(self, a: [Self::Int; 4], b: [i32; 4]) -> Self::Int;
    fn least(self, a: Self::Int) -> i32;
    fn greatest(self, a: Self::Int) -> i32;
    /// The 64-bit product shifted right by `bits`, at most 32.
    fn mul_shift(self, a: Self::Int, b: Self::Int, bits: u32) -> Self::Int;
    /// The top half of the unsigned 64-bit product; `b` is the same in every lane.
    fn mul_high(self, a: Self::Int, b: Self::Int) -> Self::Int;
    /// The floor of `2^power / (a | 1)`, with `a` unsigned and above 2, and `power` at most 52.
    fn reciprocal(self, a: Self::Int, power: u32) -> Self::Int;

    /// The dot product of `a` and `b`, which is below 2^51, over the positive `divisor`; rounded towards zero.
    fn weighted_quotient(self, a: [Self::Int; 2], b: [Self::Int; 2], divisor: Self::Int) -> Self::Int;
    /// A float from 2^-62 to 1, given by its bits, times 2^30 and rounded down.
    fn fixed_depth(self, bits: Self::Int) -> Self::Int;

    fn greater(self, a: Self::Int, b: Self::Int) -> Self::Mask;
    fn equal(self, a: Self::Int, b: Self::Int) -> Self::Mask;
    /// Where the first exact product is the greater, and where it is the lesser.
    fn compare_products(self, first: [Self::Int; 2], second: [Self::Int; 2]) -> [Self::Mask; 2];
    fn select(self, mask: Self::Mask, yes: Self::Int, no: Self::Int) -> Self::Int;
    fn mask_to_bits(self, mask: Self::Mask) -> u64;
    fn mask_of_bits(self, bits: u64) -> Self::Mask;

    fn float_of_bits(self, bits: Self::Int) -> Self::Float;
    fn float_to_bits(self, a: Self::Float) -> Self::Int;
    fn float_of_int(self, a: Self::Int) -> Self::Float;
    /// Truncates and saturates; NaN gives 0.
    fn float_to_int(self, a: Self::Float) -> Self::Int;
    fn float_greater(self, a: Self::Float, b: Self::Float) -> Self::Mask;
    fn sqrt(self, a: Self::Float) -> Self::Float;

    /// From `0xAARRGGBB`.
    fn unpack(self, pixel: Self::Int) -> Self::Rgba;
    fn pack(self, color: Self::Rgba) -> Self::Int;
    fn alpha(self, color: Self::Rgba) -> Self::Int;
    fn opaque(self, color: Self::Rgba) -> Self::Rgba;
    /// `a + ((b - a) * weight + 128 >> 8)` in each channel.
    fn lerp(self, a: Self::Rgba, b: Self::Rgba, weight: Self::Int) -> Self::Rgba;
    /// `color * weight + 128 >> 8` in red, green and blue.
    fn scale(self, color: Self::Rgba, weight: Self::Int) -> Self::Rgba;
    /// The same with a weight for each of red, green, blue and alpha.
    fn modulate(self, color: Self::Rgba, weights: [Self::Int; 4]) -> Self::Rgba;
    fn add_saturating(self, a: Self::Rgba, b: Self::Rgba) -> Self::Rgba;

    /// Reads `table`, whose length is a multiple of 16, at indices below 256. One beyond it gives any value.
    fn look_up(self, table: &[u32], indices: [Self::Int; 3]) -> [Self::Int; 3];

    /// Reads `words[index]`.
    ///
    /// # Safety
    /// Every lane of `index` is within `words`.
    unsafe fn gather(self, words: &[u32], index: Self::Int) -> Self::Int;

    /// Reads the four texels at word `2 * pair`: top left, bottom left, top right, bottom right.
    ///
    /// # Safety
    /// In every lane, all four are within `words`.
    unsafe fn footprint(self, words: &[u32], pair: &Self::Int) -> Self::Footprint;
    /// Reads only the first of them.
    ///
    /// # Safety
    /// As for [`footprint`](Self::footprint).
    #[inline(always)]
    unsafe fn top_left(self, words: &[u32], pair: &Self::Int) -> Self::Int {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.gather(words, self.shl(*pair, 1)) }
    }
    /// Asks for some of those texels to be brought into the cache.
    fn prefetch(self, words: &[u32], pair: &Self::Int);
    fn prefetch_line<T>(self, _value: *const T) {}
    /// The lanes where some texel has one of `bits` set.
    fn has_bits(self, footprint: Self::Footprint, bits: u32) -> Self::Mask;
    /// Blends across first, then down.
    fn bilinear(self, footprint: Self::Footprint, across: Self::Int, down: Self::Int) -> Self::Rgba;
}
