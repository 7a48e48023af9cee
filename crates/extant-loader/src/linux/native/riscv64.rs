//! The routines for RISC-V.

use std::ops::Range;

pub const ARCHITECTURE: &str = "riscv64";

unsafe extern "C" {
    fn __riscv_flush_icache(start: usize, end: usize, flags: usize) -> std::ffi::c_int;
}

pub fn clear_cache(code: Range<usize>) {
    // SAFETY: it changes no memory. With no flags it acts for every thread.
    unsafe { __riscv_flush_icache(code.start, code.end, 0) };
}

// SAFETY: it restores every register that may hold an argument.
#[unsafe(naked)]
extern "C" fn entry() {
    std::arch::naked_asm!(
        ".option push; .option arch, +d",
        "addi sp, sp, -144; sd ra, 136(sp); sd t2, 128(sp)",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; sd a\\n, 8 * \\n(sp); fsd fa\\n, 64 + 8 * \\n(sp); .endr",
        "mv a0, t1; call {enter}; mv t1, a0",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; ld a\\n, 8 * \\n(sp); fld fa\\n, 64 + 8 * \\n(sp); .endr",
        "ld ra, 136(sp); ld t2, 128(sp); addi sp, sp, 144; jr t1",
        ".option pop",
        enter = sym crate::linux::stubs::enter,
    )
}

/// The code that calls `enter` with the scratch register, and goes on to what that gives.
pub fn lazy_entry() -> extern "C" fn() {
    entry
}

pub const TLS_DESCRIPTOR: Option<extern "C" fn()> = None;
pub const ROUTINES: &[(&[u8], extern "C" fn())] = &[];
