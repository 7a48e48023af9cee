// Stack objects of variable size, of large size and of large alignment, beside calls with stack arguments.

#include <stdint.h>
#include <string.h>
#include "check.h"

OPAQUE static void fill(void *object, size_t size, size_t align, int byte) {
  CHECK((uintptr_t)HIDE(object) % HIDE(align) == 0);
  memset(object, byte, size);
}

OPAQUE static void expect(const void *object, size_t size, int byte) {
  for (size_t index = 0; index < size; index++) CHECK(((const volatile char *)object)[index] == byte);
}

static long long sum(long long a, long long b, long long c, long long d, long long e, long long f, long long g,
                     long long h, long long i, long long j, long long k, long long l, long long m, long long n,
                     long long o, long long p, long long q, long long r, long long s) {
  return a + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p + q + r + s;
}

static void call_with_stack_arguments(void) {
  CHECK(HIDE(&sum)(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19) == 190);
}

OPAQUE static void mixed(int size) {
  _Alignas(256) char aligned[100];
  char large[70000], small[3], variable[size];
  char *both = __builtin_alloca_with_align(size, 8 * 128);
  fill(aligned, sizeof aligned, 256, 1);
  fill(large, sizeof large, 1, 2);
  fill(small, sizeof small, 1, 3);
  fill(variable, size, 1, 4);
  fill(both, size, 128, 5);
  call_with_stack_arguments();
  expect(aligned, sizeof aligned, 1);
  expect(large, sizeof large, 2);
  expect(small, sizeof small, 3);
  expect(variable, size, 4);
  expect(both, size, 5);
}

// Without its restores of the stack pointer, this would overflow the stack.
OPAQUE static void scoped(int size) {
  for (int round = 0; round < 2000; round++) {
    char variable[size + round];
    fill(variable, 1, 1, 6);
  }
}

// Each round's object is new, although the same instructions make it.
OPAQUE static void accumulated(int count) {
  char *objects[10];
  for (int index = 0; index < count; index++) {
    fill(objects[index] = __builtin_alloca(24), 24, 8, index);
    call_with_stack_arguments();
  }
  for (int index = 0; index < count; index++) expect(objects[index], 24, index);
}

// The copy goes in pieces, each at a constant distance from the object's address.
OPAQUE static void copied_into(int size, const char *source) {
  char variable[size];
  memcpy(variable, source, 48);
  expect(variable, 48, 7);
}

OPAQUE static void *return_address(void) { return __builtin_return_address(0); }

int main(void) {
  for (int size = 1; size < 300; size += 37) mixed(HIDE(size));
  scoped(HIDE(100000));
  accumulated(HIDE(10));
  char sevens[48];
  copied_into(HIDE(100), memset(sevens, 7, sizeof sevens));
  char *first = HIDE(&return_address)(), *second = HIDE(&return_address)();
  CHECK(first != second && labs(second - first) < 200);
}
