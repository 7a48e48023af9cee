// CFLAGS: -fasynchronous-unwind-tables
// Functions that need a frame on only some paths. The driver unwinds from their calls, and on x86-64 from every
// instruction.
#include "check.h"

long observe(long value);

OPAQUE long returns_early(long *count, long value) {
  if (--*count > 0) return value;
  return observe(value) * value + observe(*count);
}

OPAQUE long shares_its_end(long *count, long value) {
  if (*count < 0) *count = observe(*count) + observe(value);
  return count[1] * 7 + count[2];
}

OPAQUE long loops_afterwards(long *count, long value) {
  if (__builtin_expect(*count == 1, 0)) observe(5), count = (long *)observe((long)count), value = 3;
  long total = 0;
  for (volatile long *next = count + 1; value > 0; value >>= 1) total += *next;
  return total;
}

OPAQUE long has_a_buffer(long *count, long value) {
  switch (*count) {
  case 1: return value + 1;
  case 2: return observe(value);
  case -1: {
    volatile long buffer[40];
    for (int i = 0; i < 40; i++) buffer[i] = value + i;
    return buffer[value & 31];
  }
  default: return 9;
  }
}
