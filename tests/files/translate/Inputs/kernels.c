// Runs each `void kernel(const void *in, void *out)` that kernels.inc lists on the same inputs, and prints a
// digest of what it writes.

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define KERNEL(name) void name(const void *, void *);
#include "kernels.inc"
#undef KERNEL

enum { WORDS = 64, ROUNDS = 300 };

// As doubles, as pairs of floats and as integers, these lie at the edges of the classes and ranges.
static const uint64_t EDGES[] = {
    0, 1, 2, 0xffffffffffffffff, 0x8000000000000000, 0x7fffffffffffffff, 0x7ff0000000000000, 0xfff0000000000000,
    0x7ff0000000000001, 0x7ff8000000000000, 0x0010000000000000, 0x000fffffffffffff, 0x3ff8000000000000,
    0xc004000000000000, 0x7f800000ff800000, 0x80000000007fffff, 0x7fc0000000800000, 0x7fff000000000000,
    0x7c00fc007e000400, 0x3fc0000040200000,
};

static void run(const char *name, void kernel(const void *, void *)) {
  _Alignas(16) uint64_t in[WORDS], out[WORDS];
  uint64_t state = 1, digest = 0;
  for (int round = 0; round < ROUNDS; round++) {
    for (int index = 0; index < WORDS; index++) {
      state ^= state << 13, state ^= state >> 7, state ^= state << 17;
      in[index] = state >> 62 <= round % 3 ? state : EDGES[state % (sizeof EDGES / sizeof *EDGES)];
    }
    memset(out, 0, sizeof out);
    kernel(in, out);
    for (int index = 0; index < WORDS; index++) digest = (digest ^ digest >> 29 ^ out[index]) * 0x9e3779b97f4a7c15;
  }
  printf("%s %016llx\n", name, (unsigned long long)digest);
}

int main(void) {
#define KERNEL(name) run(#name, name);
#include "kernels.inc"
}
