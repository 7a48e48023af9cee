// Each switch is compared with a chain of comparisons, at and around every case.

#include <limits.h>
#include "check.h"

static volatile int taken;

// The assembly keeps the optimiser from turning the switch into a table of values.
#define CASE(low, high, result) case low ... high: taken = result; __asm__ volatile("" ::"i"(__COUNTER__)); return;
#define SHARED(low, high, result) case low ... high: goto target_##result;
#define TARGET(result) target_##result: taken = result; __asm__ volatile("" ::"i"(__COUNTER__)); return;
#define MODEL(low, high, result) if (value >= (low) && value <= (high)) return result;
#define PROBE(low, high, result)                                                                              \
  for (int step = -70; step <= 70; step++) probe((unsigned long long)(low) + step), probe((unsigned long long)(high) + step);

#define TEST(name, T, CASES, BODY)                                                                            \
  OPAQUE static void name(T value) { BODY; taken = 0; }                                                       \
  static int name##_model(volatile T value) { CASES(MODEL) return 0; }                                        \
  static void name##_probe(T value) { name(value); CHECK(taken == name##_model(value)); }                     \
  __attribute__((constructor)) static void name##_test(void) {                                                \
    void (*volatile probe)(T) = name##_probe;                                                                 \
    CASES(PROBE)                                                                                              \
    tests++;                                                                                                  \
  }
#define DISTINCT(name, T, CASES) TEST(name, T, CASES, switch (value) { CASES(CASE) })
#define GROUPED(name, T, CASES) TEST(name, T, CASES, switch (value) { CASES(SHARED) TARGET(1) TARGET(2) TARGET(3) })

static int tests;

#define ONE(X, value, result) X(value, value, result)
#define TWELVE(X, base, step, result)                                                                         \
  ONE(X, base, result) ONE(X, base + step, result + 1) ONE(X, base + 2 * step, result + 2)                    \
  ONE(X, base + 3 * step, result + 3) ONE(X, base + 4 * step, result + 4) ONE(X, base + 5 * step, result + 5) \
  ONE(X, base + 6 * step, result + 6) ONE(X, base + 7 * step, result + 7) ONE(X, base + 8 * step, result + 8) \
  ONE(X, base + 9 * step, result + 9) ONE(X, base + 10 * step, result + 10) ONE(X, base + 11 * step, result + 11)

#define FROM_THREE(X) TWELVE(X, 3, 1, 1)
#define WITH_HOLES(X) TWELVE(X, -20, 3, 1) X(30, 40, 13)
#define BELOW_TABLE(X) ONE(X, -1000, 20) TWELVE(X, 5, 1, 1) ONE(X, 5000, 21)
#define SPARSE(X) TWELVE(X, -5000, 1000, 1) X(20000, 20050, 13) ONE(X, INT_MIN, 14) ONE(X, INT_MAX, 15)
#define THREE_TABLES(X) TWELVE(X, INT_MIN, 1, 1) TWELVE(X, 1000, 2, 20) TWELVE(X, INT_MAX - 11, 1, 40)
#define EXTREMES(X) TWELVE(X, LLONG_MIN, 1, 1) TWELVE(X, 0x100000000ll, 1, 20) TWELVE(X, LLONG_MAX - 11, 1, 40)
#define AROUND_SIGN(X) TWELVE(X, 120, 2, 1) ONE(X, 255, 13) ONE(X, 0, 14)
#define EVERY_BYTE(X) X(0, 60, 1) X(61, 120, 2) X(121, 180, 3) X(181, 240, 4) X(241, 255, 5)
#define LOW_BITS(X) ONE(X, 9, 1) ONE(X, 13, 1) ONE(X, 32, 1) ONE(X, 63, 1)
#define THREE_MASKS(X) ONE(X, 100, 1) ONE(X, 103, 2) X(105, 108, 1) ONE(X, 120, 3) ONE(X, 140, 2) ONE(X, 163, 1)
#define TWO_WORDS(X) LOW_BITS(X) THREE_MASKS(X) ONE(X, -3, 2) ONE(X, 64, 3)

DISTINCT(from_three, unsigned, FROM_THREE)
DISTINCT(with_holes, int, WITH_HOLES)
DISTINCT(with_holes_narrow, signed char, WITH_HOLES)
DISTINCT(below_table, short, BELOW_TABLE)
DISTINCT(sparse, int, SPARSE)
DISTINCT(three_tables, int, THREE_TABLES)
DISTINCT(extremes, long long, EXTREMES)
DISTINCT(around_sign, unsigned char, AROUND_SIGN)
DISTINCT(every_byte, unsigned char, EVERY_BYTE)
DISTINCT(odd_width, _BitInt(40), THREE_TABLES)
DISTINCT(very_wide, _BitInt(100), SPARSE)
GROUPED(low_bits, unsigned char, LOW_BITS)
GROUPED(three_masks, int, THREE_MASKS)
GROUPED(two_words, long long, TWO_WORDS)

OPAQUE static void without_default(int value) {
  switch (value) {
    TWELVE(CASE, 50, 2, 1)
    ONE(CASE, 900, 13)
    default: __builtin_unreachable();
  }
}

int main(void) {
  for (int index = 0; index < 13; index++) {
    without_default(HIDE(index < 12 ? 50 + 2 * index : 900));
    CHECK(taken == index + 1);
  }
  CHECK(tests == 14);
}
