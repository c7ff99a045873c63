//! Ways to make a single lane's code kinder to an emulator. None changes a result.
#![allow(unsafe_code, reason = "the compiler has no other way to be told")]

/// Keeps the calling function within one page, if it is no longer than `K::CODE_BYTES`.
///
/// An emulator looks up the target of every jump from one page to another, which takes as long as fifty instructions.
#[inline(always)]
pub(super) fn keep_on_one_page<K: super::Kernel>() {
    #[cfg(any(target_arch = "riscv64", all(target_arch = "x86_64", target_os = "linux", target_env = "")))]
    if K::CODE_BYTES != 0 {
        // SAFETY: it only raises the section's alignment, or adds one byte that does nothing.
        unsafe {
            core::arch::asm!(".balign {},,1", const if K::CODE_BYTES == 0 { 1 } else { K::CODE_BYTES },
                options(nomem, nostack, preserves_flags));
        }
    }
}

/// `value`, which the loop around this does not change. It waits in a vector register until `user` is ready for it.
///
/// x86 has too few registers for a pixel loop. To an emulator, a read from the stack costs ten times as much as this.
#[inline(always)]
#[allow(unused_variables, reason = "only a kernel for x86 does anything")]
pub(crate) fn invariant(value: i64, user: i64) -> i64 {
    core::cfg_select! {
        all(target_arch = "x86_64", target_os = "linux", target_env = "") => {{
            let copy: i64;
            // SAFETY: it is one move between registers.
            unsafe {
                core::arch::asm!("movq {}, {} /* {} */", lateout(reg) copy, in(xmm_reg) f64::from_bits(value as u64),
                    in(reg) user, options(pure, nomem, nostack, preserves_flags));
            }
            copy
        }}
        _ => { value }
    }
}

/// `dividend / divisor` rounded towards zero, for a dividend below 2^62; anything if the divisor is 0.
///
/// Quotients with one divisor share one division, for which an emulator of x86 calls a helper.
#[inline(always)]
pub(crate) fn quotient(dividend: i64, divisor: u32) -> i64 {
    if cfg!(not(all(target_arch = "x86_64", target_os = "linux", target_env = ""))) {
        return dividend / i64::from(divisor.max(1));
    }
    let (divisor, magnitude) = (u64::from(divisor.max(1)), dividend.unsigned_abs());
    let estimate = ((u128::from(magnitude) * u128::from(u64::MAX / divisor)) >> 64) as u64;
    let exact = estimate + u64::from(magnitude - estimate * divisor >= divisor);
    (exact as i64).wrapping_mul(dividend >> 63 | 1)
}

/// `value`, of which the compiler then knows nothing. That stops it from trading an addition for more registers.
#[inline(always)]
#[allow(unused_mut, reason = "not on every processor")]
pub(crate) fn opaque(mut value: i64) -> i64 {
    #[cfg(any(target_arch = "riscv64", target_arch = "x86_64"))]
    // SAFETY: it is no instruction.
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags));
    }
    value
}
