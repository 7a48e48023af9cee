// What the tests of intrinsics share: operands from seeded bytes, and a hash of the results.
#include <arm_neon.h>
#include <stdio.h>
#include <string.h>

static unsigned char in[512], out[512];
static unsigned char *cursor;

#define ANY(type) ({ type value; memcpy(&value, in + 64 * (__COUNTER__ % 7), sizeof value); value; })
#define KEEP(expression) { __auto_type kept = expression; memcpy(cursor, &kept, sizeof kept); cursor += sizeof kept; }
#define STORE(store, ...) { store((void *)cursor, __VA_ARGS__); cursor += 64; }
#define AT ((void *)(in + 5))

#define B ANY(int8x8_t)
#define BQ ANY(int8x16_t)
#define UB ANY(uint8x8_t)
#define UBQ ANY(uint8x16_t)
#define H ANY(int16x4_t)
#define HQ ANY(int16x8_t)
#define UH ANY(uint16x4_t)
#define UHQ ANY(uint16x8_t)
#define S ANY(int32x2_t)
#define SQ ANY(int32x4_t)
#define US ANY(uint32x2_t)
#define USQ ANY(uint32x4_t)
#define DQ ANY(int64x2_t)
#define UDQ ANY(uint64x2_t)
#define FQ vcvtq_f32_s32(vorrq_s32(SQ, vdupq_n_s32(1)))
#define GQ vcvtq_f64_s64(vorrq_s64(DQ, vdupq_n_s64(1)))

static void report(const char *name, void (*volatile family)(void)) {
    uint64_t state = 1, hash = 0;
    for (int round = 0; round < 50; round++) {
        for (size_t i = 0; i < sizeof in; i++) in[i] = (state = state * 6364136223846793005u + 1) >> 56;
        cursor = memset(out, 0, sizeof out);
        family();
        for (size_t i = 0; i < sizeof out; i++) hash = hash * 1000003 + out[i];
    }
    printf("%s %016llx\n", name, (unsigned long long)hash);
}

#define REPORT(family) report(#family, family);
