//! The routines for 32-bit Arm.

use std::ops::Range;

pub const ARCHITECTURE: &str = "arm";

unsafe extern "C" {
    fn __clear_cache(start: usize, end: usize);
}

pub fn clear_cache(code: Range<usize>) {
    // SAFETY: the bytes are mapped, and it changes none.
    unsafe { __clear_cache(code.start, code.end) }
}

// SAFETY: it restores every register that may hold an argument.
#[unsafe(naked)]
extern "C" fn entry() {
    std::arch::naked_asm!(
        ".fpu vfpv2",
        "push {{r0-r4, lr}}; vpush {{d0-d7}}",
        "mov r0, ip; bl {enter}; mov ip, r0",
        "vpop {{d0-d7}}; pop {{r0-r4, lr}}; bx ip",
        enter = sym crate::linux::stubs::enter,
    )
}

/// The code that calls `enter` with the scratch register, and goes on to what that gives.
pub fn lazy_entry() -> extern "C" fn() {
    entry
}

pub const TLS_DESCRIPTOR: Option<extern "C" fn()> = None;
pub const ROUTINES: &[(&[u8], extern "C" fn())] = &[];
