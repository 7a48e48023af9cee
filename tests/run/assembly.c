// Inline assembly of the kinds that libraries hold: CPU detection, wide products, atomic loops and system calls.

#include "check.h"

typedef unsigned long long u64;
typedef u64 u64x2 __attribute__((vector_size(16)));
int defined_in_assembly(int);
extern const char greeting[];

#define MODULE(code)                                                                                                   \
  __asm__(".pushsection .rodata\n.globl greeting\n.hidden greeting\ngreeting: .asciz \"a;b#c\"\n.popsection\n"         \
          ".text\n.p2align 1\n.globl defined_in_assembly\n.type defined_in_assembly, %function\n"                      \
          "defined_in_assembly:\n" code "\n.size defined_in_assembly, . - defined_in_assembly");

#if defined __aarch64__
MODULE("add w0, w0, #1; ret")

__attribute__((target("aes"))) static void particular(void) {
  u64x2 a = {0, HIDE(3)}, b = {0, HIDE(5)}, product;
  __asm__("pmull2 %0.1q, %1.2d, %2.2d" : "=w"(product) : "w"(a), "w"(b));
  CHECK(product[0] == 15 && product[1] == 0);

  int cell = HIDE(40), old, sum, failed;
  __asm__ volatile("1: ldxr %w0, %3 // try\n add %w1, %w0, %4\n stlxr %w2, %w1, %3\n cbnz %w2, 1b\n dmb ish"
                   : "=&r"(old), "=&r"(sum), "=&r"(failed), "+Q"(cell) : "I"(2));
  CHECK(old == 40 && cell == 42);

  u64 value, pointer;
  double root;
  __asm__("mov x9, #0xffff0000; MOV x10, #-2; add %0, x9, x10; yield" : "=r"(value) : : "x9", "x10");
  __asm__("mrs %0, tpidr_el0" : "=r"(pointer));
  __asm__("fsqrt %d0, %d1" : "=w"(root) : "w"(HIDE(9.0)));
  CHECK(value == 0xfffefffe && pointer == (u64)__builtin_thread_pointer() && root == 3);

  register long number __asm__("x8") = 172, process __asm__("x0");
  __asm__ volatile("svc #0" : "=r"(process) : "r"(number));
  CHECK(process > 0);
}
#elif defined __arm__
MODULE("add r0, #1 @ comment\n bx lr")

static void particular(void) {
  int result, low, high;
  __asm__("#scaled\n\tsmlawb %0, %1, %2, %3\n\t" : "=r"(result) : "r"(HIDE(3 << 16)), "r"(HIDE(0x70005)), "r"(HIDE(1)));
  CHECK(result == 16);
  __asm__("smulwt %0, %1, %2; smlabb %0, %2, %2, %0" : "=&r"(result) : "r"(HIDE(3 << 16)), "r"(HIDE(0x70005)));
  CHECK(result == 46);
  __asm__("smull %0, %1, %2, %3" : "=&r"(low), "=&r"(high) : "%r"(HIDE(-2)), "r"(HIDE(3)));
  CHECK(low == -6 && high == -1);
  __asm__("clz %0, %1; cmp %0, %2; lsleq %0, %0, #2; ldrne %0, [%0]" : "=r"(result) : "r"(HIDE(1)), "I"(31) : "cc");
  CHECK(result == 124);

  u64 wide = HIDE(0xffffffffull);
  __asm__("adds %Q0, %Q0, #1; adc %R0, %R0, #0" : "+r"(wide) : : "cc");
  CHECK(wide == 1ull << 32);

  int cell = HIDE(40);
  __asm__ volatile("again%=: ldrex %0, %2\n add %0, %0, #2\n strex %1, %0, %2\n teq %1, #0\n bne again%="
                   : "=&r"(low), "=&r"(high), "+Q"(cell) : : "cc");
  CHECK(cell == 42);

  u64 copy;
  __asm__("ldrd %0, %H0, %2\n ssat %1, #16, %3, ASR #12" : "=&r"(copy), "=r"(result) : "m"(wide), "r"(HIDE(1 << 30)));
  CHECK(copy == 1ull << 32 && result == 32767);

  u64x2 sums = {HIDE(1), 2};
  int pair[2] = {HIDE(30), 40};
  __asm__("vld1.32 {d0}, [%1]; vmov.u32 r3, d0[1]; vdup.32 d1, r3; vaddw.u32 %q0, %q0, d1; vswp %e0, %f0"
          : "+w"(sums) : "r"(pair) : "q0", "r3", "memory");
  CHECK(sums[0] == 42 && sums[1] == 41);
}
#elif defined __x86_64__
MODULE(".intel_syntax noprefix\n lea eax, [rdi + 1]\n ret\n.att_syntax")

static void particular(void) {
  unsigned a, b, c, d, same;
  __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(0), "c"(0));
  __asm__(".byte 0x0f, 0xa2; movq %%rbx, %q1" : "=a"(a), "=r"(same), "=c"(c), "=d"(d) : "0"(0), "2"(0) : "rbx");
  CHECK(a > 0 && b != 0 && same == b);

  u64 low, high;
  __asm__("mulq %3" : "=a"(low), "=d"(high) : "%0"(HIDE(1ull << 63)), "rm"(HIDE(6ull)) : "cc");
  CHECK(low == 0 && high == 3);

  int cell = HIDE(40), old = 2;
  char is_zero;
  __asm__ volatile("lock; xadd %0, %1; subl %3, %1; setz %2" : "+r"(old), "+m"(cell), "=q"(is_zero) : "i"(42));
  CHECK(old == 40 && cell == 0 && is_zero);

  int count = HIDE(5), sum = 0;
  __asm__("jmp 2f\n1: {add %1, %0|add %0, %1}\n jmp 3f; .zero 200; 3: dec %1\n2: test %1, %1 # more?\n jnz 1b" : "+r"(sum), "+r"(count));
  CHECK(sum == 15);
}
#else
MODULE("addiw a0, a0, 1; ret")

static void particular(void) {
  int cell = HIDE(40), old, sum, failed;
  __asm__ volatile("1: lr.w.aq %0, (%3) # try\n add%i4 %1, %0, %4\n sc.w.rl %2, %1, 0(%3)\n bnez %2, 1b\n fence rw, rw"
                   : "=&r"(old), "=&r"(sum), "=&r"(failed) : "r"(&cell), "I"(2) : "memory");
  __asm__("lw %0, %1" : "=r"(sum) : "m"(cell));
  CHECK(old == 40 && sum == 42);

  double root;
  __asm__("fsqrt.d %0, %1" : "=f"(root) : "f"(HIDE(9.0)));
  register long number __asm__("a7") = 172, process __asm__("a0");
  __asm__ volatile("ecall" : "=r"(process) : "r"(number));
  CHECK(process > 0 && root == 3);
}
#endif

int main(void) {
  particular();
  CHECK(defined_in_assembly(HIDE(1)) == 2 && greeting[1] == ';' && greeting[4] == 'c' && greeting[5] == 0);
  return 0;
}
