#include <stdint.h>
#include <stdlib.h>

int stated(int), implied(int);

// Calls `function` with the stack one word off. AArch64 would fault on that, so there it stays aligned.
int misaligned(int argument, int (*function)(int));
__asm__(".pushsection .text\n.p2align 2\n.type misaligned, %function\n"
#if defined __x86_64__
        "misaligned: call *%rsi\nret\n"
#elif defined __aarch64__
        "misaligned: br x1\n"
#elif defined __riscv
        "misaligned: addi sp, sp, -8\nsd ra, 0(sp)\njalr a1\nld ra, 0(sp)\naddi sp, sp, 8\nret\n"
#else
        "misaligned: push {lr}\nblx r1\npop {pc}\n"
#endif
        ".popsection");

void expect_aligned(void *address, int bytes) {
  if ((uintptr_t)address % bytes) exit(2);
}

void check_stack(void) { expect_aligned(__builtin_dwarf_cfa(), 2 * sizeof(void *)); }

int main(void) { return misaligned(1, stated) != 28 || misaligned(5, implied) != 5; }
