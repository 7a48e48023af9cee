/* Runs each generated function on the same few inputs, and prints one line with a hash of what it wrote. */

#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 12 };

extern void (*const functions[])(const void *in, void *out);

static _Alignas(16) uint8_t inputs[ROUNDS][INPUT_BYTES];
static uint64_t output[OUTPUT_BYTES / 8];

static uint32_t next_random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state >> 33;
}

/* Later rounds have more runs of the bytes that make small numbers, extremes and moderate floats. */
static void fill(uint8_t *input, unsigned round) {
  static const uint8_t edges[] = {0, 0, 0, 0, 0xff, 0xff, 0xff, 0x80, 0x7f, 1, 0x40, 0x41, 0xc0, 0x3f};
  for (unsigned at = 0; at < INPUT_BYTES;) {
    int is_edge = next_random() % ROUNDS < round;
    uint8_t byte = is_edge ? edges[next_random() % sizeof edges] : next_random();
    for (unsigned run = is_edge ? 1 + next_random() % round : 1; run > 0 && at < INPUT_BYTES; run--)
      input[at++] = byte;
  }
}

int main(void) {
  for (unsigned round = 0; round < ROUNDS; round++)
    fill(inputs[round], round);
  for (unsigned index = 0; functions[index]; index++) {
    uint64_t hash = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
      memset(output, 0, sizeof output);
      functions[index](inputs[round], output);
      for (unsigned at = 0; at < sizeof output / 8; at++)
        hash = (hash ^ hash >> 29 ^ output[at]) * 0x9e3779b97f4a7c15u;
    }
    printf("%016llx\n", (unsigned long long)hash);
  }
}
