//! What AVX2 and AVX-512 do faster than the portable forms, and how to tell that a processor has them.
#![allow(unsafe_code, reason = "intrinsics")]

use core::arch::x86_64::*;

use fearless_simd::prelude::*;
use fearless_simd::{Avx2, Avx512};
use raw_cpuid::CpuId;

use super::extras::Extras;

/// Reads one lane's footprint. Plain loads beat the gather instruction by 1.7 times on Zen 5.
///
/// # Safety
/// Four words are readable at twice `pairs[lane]`.
#[inline(always)]
unsafe fn footprint(words: &[u32], pairs: &[i32], lane: usize) -> __m128i {
    // SAFETY: as the caller promises. The volatile read keeps the compiler from extracting lanes one by one.
    unsafe { _mm_loadu_si128(words.as_ptr().add(2 * (&raw const pairs[lane]).read_volatile() as u32 as usize).cast()) }
}

/// The footprints of lanes `first` and `first + 4`.
///
/// # Safety
/// As for [`footprint`], on a processor with AVX2.
#[inline(always)]
unsafe fn two_footprints(words: &[u32], pairs: &[i32], first: usize) -> __m256i {
    // SAFETY: as the caller promises.
    unsafe { _mm256_set_m128i(footprint(words, pairs, first + 4), footprint(words, pairs, first)) }
}

/// The footprints of every fourth lane from `first`.
///
/// # Safety
/// As for [`footprint`], on a processor with AVX-512.
#[inline(always)]
unsafe fn four_footprints(words: &[u32], pairs: &[i32], first: usize) -> __m512i {
    // SAFETY: as the caller promises.
    unsafe {
        let low = _mm512_castsi256_si512(two_footprints(words, pairs, first));
        _mm512_inserti64x4::<1>(low, two_footprints(words, pairs, first + 8))
    }
}

/// # Safety
/// The processor has AVX2.
#[inline(always)]
unsafe fn gather_eight(table: &[u32], mut indices: [__m256i; 3]) -> [__m256i; 3] {
    let Some(last) = table.len().min(256).checked_sub(1) else { return indices };
    for index in &mut indices {
        // SAFETY: as the caller promises, and each index is limited to the table.
        *index = unsafe {
            _mm256_i32gather_epi32::<4>(table.as_ptr().cast(), _mm256_min_epu32(*index, _mm256_set1_epi32(last as i32)))
        };
    }
    indices
}

/// Picks from sixteen words at a time, in registers.
///
/// # Safety
/// The processor has AVX-512.
#[inline(always)]
unsafe fn permute_sixteen(table: &[u32], indices: [__m512i; 3]) -> [__m512i; 3] {
    let mut found = indices;
    for (first, words) in (0..).step_by(16).zip(table.as_chunks::<16>().0) {
        for (found, index) in found.iter_mut().zip(indices) {
            // SAFETY: as the caller promises.
            unsafe {
                let is_here_or_later = _mm512_cmpge_epi32_mask(index, _mm512_set1_epi32(first));
                *found = _mm512_mask_permutexvar_epi32(
                    *found,
                    is_here_or_later,
                    index,
                    _mm512_loadu_epi32(words.as_ptr().cast()),
                );
            }
        }
    }
    found
}

macro_rules! extras {
    ($token:ty, $read:ident, $look_up:ident, $mul:ident, $mulu:ident, $mulhrs:ident, $lo32:ident, $hi32:ident, $lo64:ident, $hi64:ident) => {
        impl Extras for $token {
            #[inline(always)]
            fn mul_even(self, a: Self::i32s, b: Self::i32s) -> Self::u64s {
                // SAFETY: the token proves that the processor has the instruction.
                unsafe { $mul(a.into(), b.into()) }.simd_into(self)
            }

            #[inline(always)]
            fn mul_even_unsigned(self, a: Self::i32s, b: Self::i32s) -> Self::u64s {
                // SAFETY: the token proves that the processor has the instruction.
                unsafe { $mulu(a.into(), b.into()) }.simd_into(self)
            }

            #[inline(always)]
            fn lerp_fields(self, a: Self::u16s, b: Self::u16s, weight: Self::u16s) -> Self::u16s {
                // Both factors are negated so that a weight of 256 fits in a signed field.
                let factor = weight * 128u16.wrapping_neg();
                // SAFETY: the token proves that the processor has the instruction.
                a + Self::u16s::simd_from(self, unsafe { $mulhrs((a - b).into(), factor.into()) })
            }

            #[inline(always)]
            fn lerp_fraction(self, a: Self::u16s, b: Self::u16s, weight: Self::i32s) -> Self::u16s {
                // SAFETY: the token proves that the processor has the instruction.
                a + Self::u16s::simd_from(self, unsafe { $mulhrs((b - a).into(), (weight * 0x0080_0080).into()) })
            }

            #[inline(always)]
            fn look_up(self, table: &[u32], [a, b, c]: [Self::i32s; 3]) -> [Self::i32s; 3] {
                // SAFETY: the token proves that the processor has the instructions.
                let [a, b, c] = unsafe { $look_up(table, [a.into(), b.into(), c.into()]) };
                [a.simd_into(self), b.simd_into(self), c.simd_into(self)]
            }

            #[inline(always)]
            fn prefetch(self, word: *const u32) {
                // SAFETY: every x86-64 processor has it, and it never faults.
                unsafe { _mm_prefetch::<_MM_HINT_T0>(word.cast()) }
            }

            #[inline(always)]
            unsafe fn footprints(self, words: &[u32], pair: &Self::i32s) -> [Self::i32s; 4] {
                let pairs = pair.as_slice();
                // SAFETY: the token proves the instructions, and the caller keeps the texels within `words`.
                unsafe {
                    let (a, b) = ($read(words, pairs, 0), $read(words, pairs, 1));
                    let (c, d) = ($read(words, pairs, 2), $read(words, pairs, 3));
                    let (left, right) = (($lo32(a, b), $lo32(c, d)), ($hi32(a, b), $hi32(c, d)));
                    [
                        $lo64(left.0, left.1).simd_into(self),
                        $hi64(left.0, left.1).simd_into(self),
                        $lo64(right.0, right.1).simd_into(self),
                        $hi64(right.0, right.1).simd_into(self),
                    ]
                }
            }
        }
    };
}
#[rustfmt::skip]
extras!(Avx2, two_footprints, gather_eight, _mm256_mul_epi32, _mm256_mul_epu32, _mm256_mulhrs_epi16,
    _mm256_unpacklo_epi32, _mm256_unpackhi_epi32, _mm256_unpacklo_epi64, _mm256_unpackhi_epi64);
#[rustfmt::skip]
extras!(Avx512, four_footprints, permute_sixteen, _mm512_mul_epi32, _mm512_mul_epu32, _mm512_mulhrs_epi16,
    _mm512_unpacklo_epi32, _mm512_unpackhi_epi32, _mm512_unpacklo_epi64, _mm512_unpackhi_epi64);

/// The levels that this processor has and that its kernel has switched on.
pub(super) fn detect() -> (Option<Avx2>, Option<Avx512>) {
    const AVX_STATE: u64 = 0x6;
    const AVX512_STATE: u64 = 0xe6;
    let cpu = CpuId::new();
    let (Some(basic), Some(more), Some(extended), Some(xsave)) = (
        cpu.get_feature_info().filter(|basic| basic.has_oxsave()),
        cpu.get_extended_feature_info(),
        cpu.get_extended_processor_and_feature_identifiers(),
        cpu.get_extended_state_info(),
    ) else {
        return (None, None);
    };
    // SAFETY: OSXSAVE says that the instruction is there and allowed.
    let state = unsafe { _xgetbv(0) };
    #[rustfmt::skip]
    let avx2 = [
        state & AVX_STATE == AVX_STATE, more.has_avx2(), more.has_bmi1(), more.has_bmi2(), basic.has_cmpxchg16b(),
        basic.has_f16c(), basic.has_fma(), extended.has_lzcnt(), basic.has_movbe(), basic.has_popcnt(),
    ] == [true; 10];
    #[rustfmt::skip]
    let avx512 = [
        avx2, state & AVX512_STATE == AVX512_STATE, more.has_adx(), basic.has_aesni(), more.has_avx512bitalg(),
        more.has_avx512bw(), more.has_avx512cd(), more.has_avx512dq(), more.has_avx512f(), more.has_avx512_ifma(),
        more.has_avx512vbmi(), more.has_avx512vbmi2(), more.has_avx512vl(), more.has_avx512vnni(),
        more.has_avx512vpopcntdq(), more.has_gfni(), basic.has_pclmulqdq(), basic.has_rdrand(), more.has_rdseed(),
        more.has_sha(), more.has_vaes(), more.has_vpclmulqdq(), xsave.has_xsavec(), xsave.has_xsaveopt(),
        xsave.has_xsaves_xrstors(),
    ] == [true; 25];
    // SAFETY: each token is made only after every feature that it stands for was found.
    unsafe { (avx2.then(|| Avx2::assume_supported()), avx512.then(|| Avx512::assume_supported())) }
}
