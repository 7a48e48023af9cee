// Hints, barriers and counters leave the values around them alone.
#include <stdint.h>
#include "check.h"

#if __riscv
__attribute__((target("arch=+zihintpause")))
#endif
int main(void) {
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
