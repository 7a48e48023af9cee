// Runs each loop of vector-loops.h beside a copy that is not optimised: with trip counts around the vector widths,
// with arrays that overlap in each way, and with arrays that end where the memory does.
// CFLAGS: -fno-strict-aliasing
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

typedef uint8_t u8; typedef uint16_t u16; typedef uint32_t u32; typedef uint64_t u64;
typedef int8_t i8; typedef int16_t i16; typedef int32_t i32; typedef int64_t i64;
typedef u64 Loop(void *, const void *, const void *, int, int);

#define COPY(name, attribute, Out, In, ...)                                                     \
    __attribute__((noinline, attribute)) static u64 name(void *to, const void *x, const void *y, int n, int k) { \
        Out *out = to;                                                                          \
        const In *a = x, *b = y;                                                                \
        u64 r = 0;                                                                              \
        { __VA_ARGS__; }                                                                        \
        return r;                                                                               \
    }
#define LOOP(name, ...) COPY(fast_##name, used, __VA_ARGS__) COPY(slow_##name, optnone, __VA_ARGS__)
#include "vector-loops.h"
#undef LOOP

#define KIND(T) _Generic((T)0, float: 1, double: 2, default: 0)
#define LOOP(name, Out, In, ...) {#name, fast_##name, slow_##name, sizeof(Out), sizeof(In), KIND(Out), KIND(In)},
static const struct { const char *name; Loop *fast, *slow; int out_size, in_size, out_kind, in_kind; } loops[] = {
#include "vector-loops.h"
};

enum { PAGE = 1 << 16, MOST = 133, AREA = 8 * (4 * MOST + 80) };
static u8 samples[3][AREA];

int main(void) {
    u32 seed = 1;
    for (int i = 0; i < AREA; i++) {
        seed = seed * 1664525 + 1013904223;
        // Extreme bytes are frequent, and floats are small integers, so that their sums are exact.
        samples[0][i] = seed >> 13 & 3 ? seed >> 24 : (seed >> 24 & 0x80) - (seed >> 20 & 1);
        if (i < AREA / 4) ((float *)samples[1])[i] = (int)(seed >> 26) - 32;
        if (i < AREA / 8) ((double *)samples[2])[i] = (int)(seed >> 26) - 32;
    }
    u8 *edge = mmap(0, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + PAGE;
    mprotect(edge, PAGE, PROT_NONE);
    static _Alignas(8) u8 memory[2][2][AREA];
    static const int counts[] = {0, 1, 2, 3, 4, 7, 8, 9, 16, 17, 31, 32, 33, 64, 71, 128, MOST};
    static const int shifts[] = {99, 0, 1, -1, 3, -4, 7, 8, 15, -16, 31, 33};
    for (unsigned l = 0; l < sizeof loops / sizeof *loops; l++)
        for (unsigned c = 0; c < sizeof counts / sizeof *counts; c++)
            for (unsigned s = 0; s < (c % 3 == 1 ? sizeof shifts / sizeof *shifts : 1); s++) {
                int n = counts[c], k = (seed = seed * 1664525 + 1013904223) >> 24, size = loops[l].in_size;
                // Only integers are written over what is read, since the bits of a NaN may differ.
                int overlaps = s > 0 && loops[l].out_kind == loops[l].in_kind && (!loops[l].in_kind || n < 9);
                u64 results[2];
                for (int fast = 0; fast < 2; fast++) {
                    memcpy(memory[fast][0], samples[loops[l].in_kind], AREA);
                    memcpy(memory[fast][1], samples[loops[l].out_kind], AREA);
                    u8 *a = memory[fast][0] + 256, *out = overlaps ? a + shifts[s] * loops[l].out_size : memory[fast][1];
                    results[fast] = (fast ? loops[l].fast : loops[l].slow)(out, a, a + 5 * size, n, k);
                }
                if (results[0] != results[1] || memcmp(memory[0], memory[1], sizeof memory[0]))
                    return printf("%s is wrong for %d trips and a shift of %d\n", loops[l].name, n, shifts[s]), 1;
            }
    for (int n = 1; n <= 65; n++) {
        u8 *out = memory[0][0];
        fast_add8(edge - n, edge - n, edge - n, n, 0);
        fast_evens(out, edge - 2 * (2 * n - 1), 0, n, 0);
        fast_gray(out, edge - 3 * n, 0, n, 0);
        // Nothing asks for the elements of `b`, or writes those of `out`.
        memset(edge - 8 * n, 0, 8 * n);
        fast_guarded_load(out, edge - 4 * n, edge, n, 0);
        fast_guarded_store(edge, edge - 4 * n, 0, n, 0);
        fast_guarded_back(edge, edge - 8 * n, edge, n, 0);
        fast_optional(edge, edge, edge - 4 * n, n, 0);
    }
}
