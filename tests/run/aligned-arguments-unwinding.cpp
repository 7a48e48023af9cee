// TARGETS: x86_64
// The stack pointer stays lowered when a call with an over-aligned argument throws. Later calls must follow it.
#include <cstdarg>

struct alignas(64) Wide { long first, second; };
struct Long { long words[6]; };

[[gnu::noinline]] static void fail(int count, ...) {
  va_list list;
  va_start(list, count);
  long second = va_arg(list, Wide).second;
  va_end(list);
  throw second;
}

[[gnu::noinline]] long last_of(Long argument) { return argument.words[5]; }

[[gnu::noinline]] static long sum(long count) {
  long total = 0;
  for (long i = 1; i <= count; i++) {
    total += last_of({{0, 0, 0, 0, 0, i}});
    try {
      fail(1, Wide{0, 100 * i});
    } catch (long second) {
      total += second;
    }
  }
  return total;
}

int main() {
  for (volatile int i = 1; i <= 4; i = i + 1) {
    volatile char *shift = (char *)__builtin_alloca(16 * i);
    shift[0] = 0;
    if (sum(i) != 101 * i * (i + 1) / 2) return 1;
  }
  return 0;
}
