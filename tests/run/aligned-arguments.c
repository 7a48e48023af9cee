// TARGETS: x86_64
// `va_arg` rounds an address up to the argument's alignment, so the caller must align the stack, wherever it starts.
#include <stdarg.h>

struct __attribute__((aligned(64))) Wide { long first, second; };

__attribute__((noinline)) static long second_of(int count, ...) {
  va_list list;
  va_start(list, count);
  struct Wide wide = va_arg(list, struct Wide);
  va_end(list);
  return wide.second;
}

__attribute__((noinline)) static long pass(long value) { return second_of(1, (struct Wide){1, value}); }

int main(void) {
  for (volatile int i = 1; i <= 8; i++) {
    volatile char shift[16 * i];
    shift[0] = 0;
    if (pass(i) != i) return 1;
  }
  return 0;
}
