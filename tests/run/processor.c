// Hints, barriers and counters leave the values around them alone.
#include <stdint.h>
#include "check.h"

#if __riscv
__attribute__((target("arch=+zihintpause")))
#endif
OPAQUE static void signal_processor(void) {
#if __aarch64__ || __arm__
  __builtin_arm_nop(), __builtin_arm_yield(), __builtin_arm_sev(), __builtin_arm_clrex();
  __builtin_arm_dmb(11), __builtin_arm_dmb(10), __builtin_arm_dmb(3), __builtin_arm_dsb(15), __builtin_arm_isb(15);
#endif
#if __arm__
  __builtin_arm_set_fpscr(__builtin_arm_get_fpscr() | 1);
  CHECK(__builtin_arm_get_fpscr() & 1);
#elif __x86_64__
  unsigned processor;
  uint64_t first = __builtin_ia32_rdtsc(), second = __builtin_ia32_rdtscp(&processor);
  CHECK(second > first && second - first < 1ull << 40);
#elif __riscv
  __builtin_riscv_pause();
#endif
#if !__arm__
  uint64_t start = __builtin_readcyclecounter();
  while (__builtin_readcyclecounter() == start) {}
#endif
}

// As a garbage collector does, looks for a value on the stack, up to `top`.
OPAQUE static int is_on_stack(uintptr_t inverted, const volatile uintptr_t *top) {
  int is_found = 0;
  for (const volatile uintptr_t *word = __builtin_frame_address(0); word < top; word++) is_found |= *word == ~inverted;
  return is_found;
}

OPAQUE static int scan(uintptr_t inverted, const volatile uintptr_t *top) {
  __builtin_unwind_init();
  return HIDE(is_on_stack(inverted, top));
}

OPAQUE static uintptr_t same(uintptr_t value) {
  __asm__("" : "+r"(value));
  return value;
}

OPAQUE static void keep_in_register(const volatile uintptr_t *top) {
  uintptr_t kept = same(0x5a17);
  CHECK(scan(HIDE(~(uintptr_t)0x5a17), top));
  CHECK(same(kept) == 0x5a17);
}

int main(void) {
  volatile uintptr_t top;
  keep_in_register(&top);
  signal_processor();
}
