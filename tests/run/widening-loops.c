// Loops that clang turns into widening vector code, each against the same loop on volatile elements.
#include <stdint.h>
#include <string.h>

#include "check.h"

enum { COUNT = 83 };

#define LOOP(name, Out, In, value)                                                            \
  OPAQUE void name(Out *restrict out, const In *a, const In *b, int count, int flag) {        \
    for (int i = 0; i < count; i++) out[i] = value;                                           \
  }                                                                                           \
  static void check_##name(const volatile In *a, const volatile In *b, int flag) {            \
    Out out[COUNT];                                                                           \
    name(out, (const In *)a, (const In *)b, COUNT, flag);                                     \
    for (int i = 0; i < COUNT; i++) CHECK(out[i] == (Out)(value));                            \
  }

#define LOOPS(X)                                                                              \
  X(either_sign, int16_t, uint8_t, flag ? a[i] + b[i] : a[i] - b[i])                          \
  X(other_sign, int32_t, uint16_t, flag ? a[i] - b[i] : a[i] + b[i])                          \
  X(if_odd, uint16_t, uint8_t, a[i] & 1 ? a[i] + b[i] : b[i])                                 \
  X(if_negative, int32_t, int8_t, a[i] & 0x80 ? a[i] + b[i] : b[i])                           \
  X(box, uint8_t, uint8_t, (a[2 * i] + a[2 * i + 1] + b[2 * i] + b[2 * i + 1] + 2) >> 2)      \
  X(blur, uint8_t, uint8_t, (a[i] + 4 * a[i + 1] + 6 * a[i + 2] + 4 * a[i + 3] + 8) >> 4)     \
  X(weights, int16_t, uint8_t, -255 * a[i] + 9 * b[i])                                        \
  X(biased, int16_t, uint8_t, (a[i] - 128) * 3)                                               \
  X(mix, int32_t, int16_t, b[i] + (a[i] * (int16_t)flag >> 6))                                \
  X(floats, float, int16_t, a[i] * 0.5f)

LOOPS(LOOP)

int main(void) {
  static union { uint8_t bytes[4 * COUNT]; int16_t halves[2 * COUNT]; } a, b;
  for (unsigned i = 0, seed = 1; i < sizeof a; i++) {
    seed = seed * 1103515245 + 12345;
    a.bytes[i] = i % 16 < 4 ? 255 : seed >> 16;
    b.bytes[i] = i % 24 < 4 ? 255 * (i % 48 < 4) : seed >> 24;
  }
#define RUN(name, ...) check_##name((void *)&a, (void *)&b, flag);
  for (int flag = 0; flag < 200; flag += 199) { LOOPS(RUN) }
}
