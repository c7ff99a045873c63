//! One integer lane: the fastest back end under emulation, and the one that every processor has.
#![allow(unsafe_code, reason = "a bounds check would end a translated block at every texel")]

#[cfg(target_arch = "riscv64")]
use core::sync::atomic::{AtomicBool, Ordering};

use super::{Kernel, Ops, emulation};

/// A colour is a `u64` of four 16-bit fields: blue, red, green, alpha from the bottom.
///
/// With `ZBB`, kernels are compiled with RISC-V's extensions Zba and Zbb.
#[derive(Clone, Copy, Debug)]
pub struct Scalar<const ZBB: bool = false>(());

pub const SCALAR: Scalar = Scalar(());

#[cfg(target_arch = "riscv64")]
static HAS_ZBB: AtomicBool = AtomicBool::new(false);

#[cfg(target_arch = "riscv64")]
impl Scalar<true> {
    /// # Safety
    /// Every core that will draw has Zba and Zbb.
    pub unsafe fn enable() {
        HAS_ZBB.store(true, Ordering::Relaxed);
    }

    pub fn if_enabled() -> Option<Self> {
        HAS_ZBB.load(Ordering::Relaxed).then_some(Self(()))
    }
}

#[inline(never)]
fn call<K: Kernel, const ZBB: bool>(lanes: Scalar<ZBB>, kernel: K) -> K::Output {
    emulation::keep_on_one_page::<K>();
    kernel.run(lanes)
}

#[cfg(target_arch = "riscv64")]
#[target_feature(enable = "zba,zbb")]
#[inline(never)]
fn call_with_zbb<K: Kernel, const ZBB: bool>(lanes: Scalar<ZBB>, kernel: K) -> K::Output {
    emulation::keep_on_one_page::<K>();
    kernel.run(lanes)
}

const CHANNELS: u64 = 0x00ff_00ff_00ff_00ff;
const ALPHA: u64 = 0xff << 48;
const HALVES: u64 = 0x0080_0080_0080_0080;

#[inline(always)]
fn round(products: u64) -> u64 {
    (products.wrapping_add(HALVES) >> 8) & CHANNELS
}

impl<const ZBB: bool> Ops for Scalar<ZBB> {
    const WIDTH: usize = 1;
    const HEIGHT: usize = 1;
    type Int = i32;
    type Float = f32;
    type Mask = bool;
    type Rgba = u64;
    type Footprint = [u64; 2];

    #[inline(always)]
    fn call<K: Kernel>(self, kernel: K) -> K::Output {
        #[cfg(target_arch = "riscv64")]
        if ZBB {
            // SAFETY: such a value comes only from `if_enabled`.
            return unsafe { call_with_zbb(self, kernel) };
        }
        call(self, kernel)
    }

    #[inline(always)]
    fn invariant(self, value: i32, user: i32) -> i32 {
        emulation::invariant((value as u32).into(), (user as u32).into()) as i32
    }

    #[inline(always)]
    fn splat(self, value: i32) -> i32 {
        value
    }

    #[inline(always)]
    fn load(self, words: &[u32]) -> i32 {
        words[0] as i32
    }

    #[inline(always)]
    fn store(self, value: i32, words: &mut [u32]) {
        words[0] = value as u32;
    }

    #[inline(always)]
    fn add(self, a: i32, b: i32) -> i32 {
        a.wrapping_add(b)
    }

    #[inline(always)]
    fn sub(self, a: i32, b: i32) -> i32 {
        a.wrapping_sub(b)
    }

    #[inline(always)]
    fn mul(self, a: i32, b: i32) -> i32 {
        a.wrapping_mul(b)
    }

    #[inline(always)]
    fn and(self, a: i32, b: i32) -> i32 {
        a & b
    }

    #[inline(always)]
    fn or(self, a: i32, b: i32) -> i32 {
        a | b
    }

    #[inline(always)]
    fn shl(self, a: i32, bits: u32) -> i32 {
        a << bits
    }

    #[inline(always)]
    fn shr(self, a: i32, bits: u32) -> i32 {
        a >> bits
    }

    #[inline(always)]
    fn min(self, a: i32, b: i32) -> i32 {
        a.min(b)
    }

    #[inline(always)]
    fn max(self, a: i32, b: i32) -> i32 {
        a.max(b)
    }

    #[inline(always)]
    fn shl_each(self, a: i32, bits: i32) -> i32 {
        a.wrapping_shl(bits as u32)
    }

    #[inline(always)]
    fn shr_each(self, a: i32, bits: i32) -> i32 {
        a.wrapping_shr(bits as u32)
    }

    #[inline(always)]
    fn dot_high(self, a: [i32; 4], b: [i32; 4]) -> i32 {
        let product = |index: usize| i64::from(a[index]) * emulation::invariant(b[index].into(), a[index].into());
        ((product(0) + product(1) + product(2) + product(3)) >> 32) as i32
    }

    #[inline(always)]
    fn least(self, a: i32) -> i32 {
        a
    }

    #[inline(always)]
    fn greatest(self, a: i32) -> i32 {
        a
    }

    #[inline(always)]
    fn mul_shift(self, a: i32, b: i32, bits: u32) -> i32 {
        ((i64::from(a) * i64::from(b)) >> bits) as i32
    }

    #[inline(always)]
    fn mul_high(self, a: i32, b: i32) -> i32 {
        ((u64::from(a as u32) * u64::from(b as u32)) >> 32) as i32
    }

    #[inline(always)]
    fn reciprocal(self, a: i32, power: u32) -> i32 {
        ((1 << power) / u64::from(a as u32 | 1)) as i32
    }

    #[inline(always)]
    fn greater(self, a: i32, b: i32) -> bool {
        a > b
    }

    #[inline(always)]
    fn equal(self, a: i32, b: i32) -> bool {
        a == b
    }

    #[inline(always)]
    fn compare_products(self, [a, b]: [i32; 2], [c, d]: [i32; 2]) -> [bool; 2] {
        let (first, second) = (i64::from(a) * i64::from(b), i64::from(c) * i64::from(d));
        [first > second, first < second]
    }

    #[inline(always)]
    fn look_up(self, table: &[u32], [a, b, c]: [i32; 3]) -> [i32; 3] {
        let places = [a as usize, b as usize, c as usize];
        // One branch for all three.
        if !((places[0] < table.len()) & (places[1] < table.len()) & (places[2] < table.len())) {
            core::hint::cold_path();
            return [0; 3];
        }
        [table[places[0]] as i32, table[places[1]] as i32, table[places[2]] as i32]
    }

    #[inline(always)]
    fn weighted_quotient(self, [a, b]: [i32; 2], [c, d]: [i32; 2], divisor: i32) -> i32 {
        let sum = (i64::from(a) * i64::from(c)).wrapping_add(i64::from(b) * i64::from(d));
        emulation::quotient(sum, divisor as u32) as i32
    }

    #[inline(always)]
    fn fixed_depth(self, bits: i32) -> i32 {
        (i64::from(bits & 0x7f_ffff | 0x80_0000) << 7 >> ((127 - (bits >> 23)) & 63)) as i32
    }

    #[inline(always)]
    fn select(self, mask: bool, yes: i32, no: i32) -> i32 {
        if mask { yes } else { no }
    }

    #[inline(always)]
    fn mask_to_bits(self, mask: bool) -> u64 {
        mask.into()
    }

    #[inline(always)]
    fn mask_of_bits(self, bits: u64) -> bool {
        bits & 1 != 0
    }

    #[inline(always)]
    fn float_of_bits(self, bits: i32) -> f32 {
        f32::from_bits(bits as u32)
    }

    #[inline(always)]
    fn float_to_bits(self, a: f32) -> i32 {
        a.to_bits() as i32
    }

    #[inline(always)]
    fn float_of_int(self, a: i32) -> f32 {
        a as f32
    }

    #[inline(always)]
    fn float_to_int(self, a: f32) -> i32 {
        a as i32
    }

    #[inline(always)]
    fn float_greater(self, a: f32, b: f32) -> bool {
        a > b
    }

    #[inline(always)]
    fn sqrt(self, a: f32) -> f32 {
        core::cfg_select! {
            // libm does not use the instruction here.
            all(target_arch = "riscv64", target_feature = "f") => {{
                let root: f32;
                // SAFETY: the target has the instruction, which touches only these registers.
                unsafe { core::arch::asm!("fsqrt.s {}, {}", lateout(freg) root, in(freg) a, options(pure, nomem, nostack)) };
                root
            }}
            _ => { libm::sqrtf(a) }
        }
    }

    #[inline(always)]
    fn unpack(self, pixel: i32) -> u64 {
        let pixel = u64::from(pixel as u32);
        (pixel | pixel << 24) & CHANNELS
    }

    #[inline(always)]
    fn pack(self, color: u64) -> i32 {
        (color | color >> 24) as i32
    }

    #[inline(always)]
    fn alpha(self, color: u64) -> i32 {
        (color >> 48) as i32
    }

    #[inline(always)]
    fn opaque(self, color: u64) -> u64 {
        color | ALPHA
    }

    #[inline(always)]
    fn lerp(self, a: u64, b: u64, weight: i32) -> u64 {
        // Borrows between fields cancel, because each field's result is in range.
        round((a << 8).wrapping_add(b.wrapping_sub(a).wrapping_mul(weight as u64)))
    }

    #[inline(always)]
    fn scale(self, color: u64, weight: i32) -> u64 {
        round((color & !ALPHA).wrapping_mul(weight as u64)) | (color & ALPHA)
    }

    #[inline(always)]
    fn modulate(self, color: u64, [red, green, blue, alpha]: [i32; 4]) -> u64 {
        let product = |field: u32, weight: i32| (color & (0xff << field)).wrapping_mul(weight as u64);
        round(product(0, blue) | product(16, red) | product(32, green) | product(48, alpha))
    }

    #[inline(always)]
    fn add_saturating(self, a: u64, b: u64) -> u64 {
        let carries = (a + b) & (HALVES << 1);
        ((a + b) | (carries - (carries >> 8))) & CHANNELS
    }

    #[inline(always)]
    unsafe fn gather(self, words: &[u32], index: i32) -> i32 {
        // SAFETY: the caller keeps `index` within `words`.
        unsafe { *words.get_unchecked(index as usize) as i32 }
    }

    #[inline(always)]
    unsafe fn footprint(self, words: &[u32], &pair: &i32) -> [u64; 2] {
        // SAFETY: the caller keeps all four texels within `words`.
        unsafe { read_pairs(words.as_ptr().offset(pair as isize * 2)) }
    }

    #[inline(always)]
    fn prefetch(self, _: &[u32], _: &i32) {}

    #[inline(always)]
    fn has_bits(self, [left, right]: [u64; 2], bits: u32) -> bool {
        (left | right) & (u64::from(bits) << 32 | u64::from(bits)) != 0
    }

    #[inline(always)]
    fn bilinear(self, [left, right]: [u64; 2], across: i32, down: i32) -> u64 {
        // Each holds two channels of the top row, then the same two of the bottom row.
        let blue_red = self.lerp(left & CHANNELS, right & CHANNELS, across);
        let green_alpha = self.lerp((left >> 8) & CHANNELS, (right >> 8) & CHANNELS, across);
        let difference = ((blue_red >> 32) ^ green_alpha) << 32;
        self.lerp(blue_red ^ difference, green_alpha ^ (difference >> 32), down)
    }
}

/// Reads two pairs of words as `u64`s that need not be aligned.
///
/// # Safety
/// Four words are readable at `first`.
#[inline(always)]
unsafe fn read_pairs(first: *const u32) -> [u64; 2] {
    #[cfg(target_arch = "riscv64")]
    {
        let (left, right): (u64, u64);
        // SAFETY: the words are readable. The compiler would split these loads; RISC-V's execution
        // environments allow them unaligned, and prepared textures in 8-byte-aligned memory never are.
        unsafe {
            core::arch::asm!("ld {0}, 0({2})", "ld {1}, 8({2})", out(reg) left, lateout(reg) right, in(reg) first,
                options(pure, readonly, nostack, preserves_flags));
        }
        [left, right]
    }
    #[cfg(not(target_arch = "riscv64"))]
    {
        // SAFETY: the words are readable.
        let [a, b, c, d] = unsafe { first.cast::<[u32; 4]>().read() };
        [u64::from(a) | u64::from(b) << 32, u64::from(c) | u64::from(d) << 32]
    }
}
