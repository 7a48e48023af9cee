//! The routines for x86-64.

use std::ops::Range;

pub const ARCHITECTURE: &str = "x86-64";

/// The processor keeps its caches coherent.
pub fn clear_cache(_: Range<usize>) {}

/// The 896 bytes hold `xsave`'s area up to AVX. Its header, at 512, must start as zeros.
macro_rules! lazy_entry {
    ($name:ident, $save:literal, $restore:literal) => {
        // SAFETY: it restores every register that may hold an argument.
        #[unsafe(naked)]
        extern "C" fn $name() {
            std::arch::naked_asm!(
                "push %rbp; mov %rsp, %rbp",
                ".irp r, rax, rdi, rsi, rdx, rcx, r8, r9, r10; push %\\r; .endr",
                "sub $896, %rsp; and $-64, %rsp",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movq $0, 512 + 8 * \\n(%rsp); .endr",
                "mov $6, %eax; xor %edx, %edx",
                $save,
                "mov %r11, %rdi; call {enter}; mov %rax, %r11",
                "mov $6, %eax; xor %edx, %edx",
                $restore,
                "lea -64(%rbp), %rsp",
                ".irp r, r10, r9, r8, rcx, rdx, rsi, rdi, rax, rbp; pop %\\r; .endr",
                "jmp *%r11",
                enter = sym crate::linux::stubs::enter,
                options(att_syntax),
            )
        }
    };
}

lazy_entry!(with_avx, "xsave (%rsp)", "xrstor (%rsp)");
lazy_entry!(with_sse, "fxsave (%rsp)", "fxrstor (%rsp)");

/// The code that calls `enter` with the scratch register, and goes on to what that gives.
pub fn lazy_entry() -> extern "C" fn() {
    if is_x86_feature_detected!("avx") { with_avx } else { with_sse }
}

pub const TLS_DESCRIPTOR: Option<extern "C" fn()> = None;
pub const ROUTINES: &[(&[u8], extern "C" fn())] = &[];
