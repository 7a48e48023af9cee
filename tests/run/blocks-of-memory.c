// Copies, fills and comparisons of each short constant length touch exactly their bytes.

#include <string.h>
#include "check.h"

enum { MARGIN = 20, SIZE = 600 };
static unsigned char area[SIZE], other[SIZE];

static unsigned char pattern(int index) { return index * 7 + 1; }

OPAQUE static void reset(void) {
  for (volatile int index = 0; index < SIZE; index++) area[index] = pattern(index), other[index] = pattern(index + 50);
}

// The block holds the pattern from `shift` further on, or else `byte`.
OPAQUE static void expect(int length, int shift, int byte) {
  for (volatile int index = 0; index < SIZE; index++) {
    int is_inside = index >= MARGIN && index < MARGIN + length;
    CHECK(area[index] == (!is_inside ? pattern(index) : shift ? pattern(index + shift) : byte));
  }
  reset();
}

#define TEST(length)                                                                                          \
  OPAQUE static void test_##length(unsigned char *to, unsigned char *from, int byte) {                        \
    memcpy(to, from, length), expect(length, 50, 0);                                                          \
    __builtin_memcpy_inline(to, from, length), expect(length, 50, 0);                                         \
    memmove(to, to + 3, length), expect(length, 3, 0);                                                        \
    memmove(to, to - 3, length), expect(length, -3, 0);                                                       \
    memset(to, 0xa5, length), expect(length, 0, 0xa5);                                                        \
    memset(to, byte, length), expect(length, 0, byte & 0xff);                                                 \
    __builtin_memset_inline(to, byte, length), expect(length, 0, byte & 0xff);                                \
    for (int index = -1; index <= HIDE(length); index++) {                                                    \
      memcpy(to, from, HIDE(length));                                                                         \
      to[index] ^= 0x80;                                                                                      \
      CHECK((memcmp(to, from, length) == 0) == (index < 0 || index == length));                               \
    }                                                                                                         \
    reset();                                                                                                  \
  }
#define LENGTHS(X) X(1) X(2) X(3) X(5) X(7) X(8) X(11) X(13) X(16) X(17) X(23) X(31) X(32) X(47) X(64) X(65) X(255) X(530)
LENGTHS(TEST)

int main(void) {
  reset();
#define RUN(length) test_##length(HIDE(area + MARGIN), HIDE(other + MARGIN), HIDE(0x1c3));
  LENGTHS(RUN)
}
