//! Output and exit through the emulator or debugger, where there is one.

use core::arch::naked_asm;

use crate::machine::BootCell;

const WRITE_STRING: usize = 0x04;
const ERRNO: usize = 0x13;
const EXIT: usize = 0x18;
const APPLICATION_EXIT: u64 = 0x20026;

static IS_PRESENT: BootCell<bool> = BootCell::new(false);

/// # Safety
///
/// `argument` must be what the operation expects, and semihosting must be present or its trap be handled.
#[unsafe(naked)]
unsafe extern "C" fn call(operation: usize, argument: *const u8) -> isize {
    // The three instructions must be uncompressed and in one page.
    naked_asm!(
        ".balign 16",
        ".option push",
        ".option norvc",
        "slli zero, zero, 0x1f",
        "ebreak",
        "srai zero, zero, 7",
        ".option pop",
        "ret",
    )
}

/// Makes a harmless call under a trap handler that skips the breakpoint and answers -1.
///
/// # Safety
///
/// No other core may have started. The caller must set `stvec` afterwards.
pub unsafe fn probe() {
    // SAFETY: the handler changes only `a0`, which holds the call's result anyway.
    unsafe {
        core::arch::asm!(
            "lla {0}, 2f",
            "csrw stvec, {0}",
            "j 3f",
            ".balign 4",
            "2: csrr a0, sepc",
            "addi a0, a0, 4",
            "csrw sepc, a0",
            "li a0, -1",
            "sret",
            "3:",
            out(reg) _,
        );
        IS_PRESENT.set(call(ERRNO, core::ptr::null()) != -1);
    }
}

/// Prints on the host, and says whether that is possible.
pub fn write(bytes: &[u8]) -> bool {
    if *IS_PRESENT.get() {
        for part in bytes.chunks(255) {
            let mut text = [0; 256];
            text[..part.len()].copy_from_slice(part);
            // SAFETY: the text ends with a zero.
            unsafe { call(WRITE_STRING, text.as_ptr()) };
        }
    }
    *IS_PRESENT.get()
}

/// Returns only if there is no semihosting.
pub fn exit(status: u8) {
    if *IS_PRESENT.get() {
        // SAFETY: the argument is a reason and a status.
        unsafe { call(EXIT, [APPLICATION_EXIT, status.into()].as_ptr().cast()) };
    }
}
