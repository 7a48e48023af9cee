// Each idiom that has code of its own is compared with the same computation on values that are hidden at each step.

#include <stdint.h>
#include "check.h"

static const uint64_t edges[] = {
    0, 1, 2, 3, 7, 10, 30, 31, 32, 33, 63, 127, 128, 255, 256, 0x7fff, 0x8000, 0xffff, 0x12345678, 0x7fffffff,
    0x80000000, 0xfffffff6, 0xffffffff, 0x100000005, 0x0123456789abcdef, INT64_MAX, 1ull << 63, -30ull, -2ull, -1ull,
};

// Every step of an idiom is wrapped in `_`, which either shows it to the compiler or hides it.
#define IDIOMS(X)                                                                          \
    X(carry, uint32_t, _(a + b) + _(_(a + b) < a))                                         \
    X(long_carry, uint64_t, _(a + b) + _(_(a + b) < b))                                    \
    X(unsigned_multiple, uint32_t, _(a % 10) == 0)                                         \
    X(signed_multiple, int32_t, _(a % 6) == 0)                                             \
    X(long_multiple, int64_t, _(a % 10) == 0)                                              \
    X(low_word, uint64_t, _(a & 0xffffffff) == 0xfffffff6)                                 \
    X(masked_by_sign, int32_t, _(a < 0) ? b : 0)                                           \
    X(masked_unless_sign, int64_t, _(a < 0) ? 0 : b)                                       \
    X(two_constants, int32_t, _(a < b) ? 8 : 0)                                            \
    X(neighbouring_constants, uint64_t, _(a == 0) ? 4 : 5)                                 \
    X(negated_order, int32_t, -_(a >= b))                                                  \
    X(negated_bound, uint8_t, -_(a > 100))                                                 \
    X(both, int32_t, _(a > 0) & _(b < 31))                                                 \
    X(wide_minimum, int64_t, _(a < b) ? a : b)                                             \
    X(high_word_decides, int64_t, a < _(5ll << 32))                                        \
    X(field_moved, uint32_t, _(a & ~0x1f80u) | _(b >> 9 & 0x1f80))                         \
    X(fields_packed, uint32_t, _((a & 0xff) << 16) | _((b & 0xff) << 8) | _(a >> 24))      \
    X(swapped_halves, uint32_t, _(__builtin_bswap32(a) >> 16) | _(__builtin_bswap32(a) << 16)) \
    X(swapped_short, uint16_t, _(a << 8) | _(a >> 8))                                      \
    X(few_bits, uint32_t, _(__builtin_popcount(a)) < 2)                                    \
    X(bits_of_byte, uint8_t, __builtin_popcount(_(a)))                                     \
    X(highest_bit, uint32_t, _(__builtin_clz(a | 1)) ^ 31)                                 \
    X(flipped_bit, uint64_t, a ^ _(1ull << (b & 63)))                                      \
    X(shifted_left, uint64_t, a << (b & 63))                                               \
    X(shifted_right, uint64_t, a >> (b & 63))                                              \
    X(shifted_with_sign, int64_t, a >> (b & 63))                                           \
    X(long_product, uint32_t, _((uint64_t)a) * _((uint64_t)b))                             \
    X(high_product_added, int32_t, (uint32_t)_((int64_t)a * b >> 32) + b)                  \
    X(capped, uint16_t, _(a + b) < 0xffff ? a + b : 0xffff)                                \
    X(will_carry, uint32_t, b > _(~a))                                                     \
    X(low_word_stepped, int64_t, (int32_t)_((uint32_t)a + 5))                              \
    X(flag_cleared, uint8_t, (uint8_t)_(a & 0xfd))                                         \
    X(distance_of_halves, uint16_t, __builtin_llabs(_(_((int64_t)a) - _((int64_t)b))))     \
    X(small_quotient, int32_t, _((int64_t)(a >> 1)) / _((int64_t)(b >> 1 | 1)))            \
    X(extreme_quotient, int32_t, _((int64_t)a) / _((int64_t)(b | 1)))                      \
    X(signed_remainder, int8_t, (int8_t)_(a % (b | 1)))                                    \
    X(least_unsigned, int16_t, __builtin_elementwise_min((uint16_t)_(a >> 3), (uint16_t)b)) \
    X(floored, int32_t, (int64_t)_(__builtin_floor(a / 8.0)))                              \
    X(rounded_away, int32_t, (int32_t)_(__builtin_roundf((a >> 12) / 4.0f)))               \
    X(saturated, int32_t, __builtin_elementwise_sub_sat(a, b))

#define DEFINE(name, type, value) static OPAQUE uint64_t SUFFIX(name)(type a, type b) { return value; }

#define _(value) (value)
#define SUFFIX(name) name
IDIOMS(DEFINE)
#undef _
#undef SUFFIX

#define _ HIDE
#define SUFFIX(name) name##_in_steps
IDIOMS(DEFINE)

static OPAQUE uint32_t big_endian(const uint8_t *p) {
    return (uint32_t)p[0] << 24 | p[1] << 16 | p[2] << 8 | p[3];
}

static OPAQUE void put_big_endian(uint8_t *p, uint32_t value) {
    p[0] = value >> 24, p[1] = value >> 16, p[2] = value >> 8, p[3] = value;
}

// More constants than one pool of literals reaches.
#define TERM(n) sum = HIDE(sum) * (1 + (n) / 1000.0) + (float)((n) / 7.0) * unit;
#define TEN(n) TERM(n##0) TERM(n##1) TERM(n##2) TERM(n##3) TERM(n##4) TERM(n##5) TERM(n##6) TERM(n##7) TERM(n##8) TERM(n##9)

static OPAQUE double many_constants(float unit) {
#pragma STDC FP_CONTRACT OFF
    double sum = 0;
    TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) TEN(6) TEN(7) TEN(8) TEN(9)
    return sum;
}

static void check_constants(void) {
#pragma STDC FP_CONTRACT OFF
    double sum = 0;
    float unit = 3;
    for (volatile int n = 10; n < 100; n++) {
        TERM(n)
    }
    CHECK(many_constants(HIDE(unit)) == sum);
}

static void check_long_shifts(uint64_t value) {
    uint64_t left = value, right = value;
    int64_t with_sign = value;
    for (int amount = 0; amount < 64; amount++) {
        CHECK(shifted_left(value, amount) == left && shifted_right(value, amount) == right);
        CHECK(shifted_with_sign(value, amount) == (uint64_t)with_sign);
        left = HIDE(left) << 1, right = HIDE(right) >> 1, with_sign = HIDE(with_sign) >> 1;
    }
}

union parts { uint32_t whole; struct { uint32_t low : 8, middle : 8, high : 16; }; };

static OPAQUE void set_middle(union parts *parts, uint8_t byte) { parts->middle = byte; }

static OPAQUE void put_halves(uint16_t *halves, uint32_t word) { halves[1] = word >> 16, halves[0] = word; }

static void check_parts(uint32_t word) {
    union parts parts = {word};
    set_middle(&parts, 0x5a);
    CHECK(parts.whole == ((word & 0xffff00ff) | 0x5a00));
    uint16_t halves[3] = {0, 0, 7};
    put_halves(halves, word);
    CHECK(halves[0] == (uint16_t)word && halves[1] == word >> 16 && halves[2] == 7);
    CHECK(__builtin_lrintf(HIDE((word & 0xff) + 0.5f)) == (((word & 0xff) + 1) & ~1));
}

int main(void) {
    enum { COUNT = sizeof edges / sizeof *edges };
    for (int i = 0; i < COUNT * COUNT; i++) {
        uint64_t a = edges[i / COUNT], b = edges[i % COUNT];
#define COMPARE(name, type, value) CHECK(name(a, b) == name##_in_steps(a, b) || !printf("%s\n", #name));
        IDIOMS(COMPARE)
    }
    for (int i = 0; i < COUNT; i++) {
        uint8_t bytes[5];
        put_big_endian(HIDE(bytes + 1), edges[i]);
        CHECK(bytes[4] == (uint8_t)edges[i] && big_endian(HIDE(bytes + 1)) == (uint32_t)edges[i]);
        check_long_shifts(edges[i]);
        check_parts(edges[i]);
    }
    check_constants();
    return 0;
}
