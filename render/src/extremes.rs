//! The lesser and the greater of two numbers, without a branch.
//!
//! RV64GC has no instruction for either. The branch that takes its place ends an emulator's translated block, and the
//! host mispredicts it.

/// All ones if `difference` is negative.
#[inline(always)]
#[allow(unsafe_code, reason = "the compiler would turn the arithmetic back into a branch")]
fn sign(difference: i64) -> i64 {
    core::cfg_select! {
        target_arch = "riscv64" => {{
            let sign: i64;
            // SAFETY: it is one shift between registers.
            unsafe { core::arch::asm!("srai {}, {}, 63", lateout(reg) sign, in(reg) difference, options(pure, nomem, nostack, preserves_flags)) };
            sign
        }}
        _ => { difference >> 63 }
    }
}

/// For numbers that differ by less than 2^63.
#[inline(always)]
pub(crate) fn lesser_wide(a: i64, b: i64) -> i64 {
    if cfg!(target_arch = "riscv64") { b + ((a - b) & sign(a - b)) } else { a.min(b) }
}

#[inline(always)]
pub(crate) fn greater_wide(a: i64, b: i64) -> i64 {
    if cfg!(target_arch = "riscv64") { a - ((a - b) & sign(a - b)) } else { a.max(b) }
}

#[inline(always)]
pub(crate) fn lesser(a: i32, b: i32) -> i32 {
    lesser_wide(a.into(), b.into()) as i32
}

#[inline(always)]
pub(crate) fn greater(a: i32, b: i32) -> i32 {
    greater_wide(a.into(), b.into()) as i32
}
