//! The routines for AArch64.

use std::arch::naked_asm;
use std::ops::Range;

pub const ARCHITECTURE: &str = "aarch64";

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
    naked_asm!(
        "bti c",
        "stp x29, x30, [sp, #-16]!; mov x29, sp; sub sp, sp, #208",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; str q\\n, [sp, #16 * \\n]; str x\\n, [sp, #128 + 8 * \\n]; .endr",
        "stp x8, x15, [sp, #192]",
        "mov x0, x16; bl {enter}; mov x16, x0",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; ldr q\\n, [sp, #16 * \\n]; ldr x\\n, [sp, #128 + 8 * \\n]; .endr",
        "ldp x8, x15, [sp, #192]",
        "mov sp, x29; ldp x29, x30, [sp], #16",
        "isb; br x16",
        enter = sym crate::linux::stubs::enter,
    )
}

/// The code that calls `enter` with the scratch register, and goes on to what that gives.
pub fn lazy_entry() -> extern "C" fn() {
    entry
}

// SAFETY: as the ABI asks, it takes a descriptor and gives an offset from the thread pointer, and keeps all else.
#[unsafe(naked)]
extern "C" fn descriptor() {
    naked_asm!(
        "bti c",
        "stp x29, x30, [sp, #-16]!; mov x29, sp; sub sp, sp, #672",
        ".irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18; str x\\n, [sp, #512 + 8 * \\n]; .endr",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        "str q\\n, [sp, #16 * \\n]; .endr",
        "add x0, x0, #8; bl {address_of}; mrs x1, tpidr_el0; sub x0, x0, x1",
        ".irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18; ldr x\\n, [sp, #512 + 8 * \\n]; .endr",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        "ldr q\\n, [sp, #16 * \\n]; .endr",
        "mov sp, x29; ldp x29, x30, [sp], #16; ret",
        address_of = sym crate::linux::thread_locals::address_of,
    )
}

// SAFETY: it takes the expected value, the new one and the address, and gives the old value, as libgcc's does. Only a
// store shows that the two halves were read at once, so on a mismatch it stores what it has read.
#[unsafe(naked)]
extern "C" fn compare_exchange_pair() {
    naked_asm!(
        "bti c; mov x16, x0; mov x17, x1",
        "2: ldaxp x0, x1, [x4]; cmp x0, x16; ccmp x1, x17, #0, eq",
        "csel x14, x2, x0, eq; csel x15, x3, x1, eq",
        "stlxp w13, x14, x15, [x4]; cbnz w13, 2b; ret",
    )
}

pub const TLS_DESCRIPTOR: Option<extern "C" fn()> = Some(descriptor);
/// By the starts of their names, the routines that the back end calls and that only static libraries have.
pub const ROUTINES: &[(&[u8], extern "C" fn())] = &[(b"__aarch64_cas16_", compare_exchange_pair)];
