/* Calls each compiler's callees from each compiler's callers. It prints one line for each signature: "passes",
   "differs" where gcc and clang disagree with each other, or else what went wrong. */

#include <stdio.h>
#include <string.h>

#include "../survive.h"
#include "side.h"

extern const struct signature by_clang[], by_gcc[], by_extant[];

unsigned long long numbers[POOL], salt = 0x0123456789abcdefull;
unsigned char bytes[POOL + 64], trace[1 << 14];

static unsigned char expected[sizeof trace];

/* Whether the callee sees the arguments, and the caller the result, as they do when both are clang's. */
static int works(const struct signature *from, const struct signature *to) {
  memset(trace, 0, sizeof trace);
  if (!SURVIVES())
    return 0;
  from->caller(to->callee);
  return memcmp(trace, expected, sizeof trace) == 0;
}

static const char *judge(const struct signature *clang, const struct signature *gcc, const struct signature *extant) {
  works(clang, clang);
  memcpy(expected, trace, sizeof trace);
  if (!works(extant, extant))
    return "extant's caller and extant's callee disagree";
  if (!works(extant, clang))
    return "extant's caller and clang's callee disagree";
  if (!works(clang, extant))
    return "clang's caller and extant's callee disagree";
  if (!gcc->caller || !works(clang, gcc) || !works(gcc, clang))
    return "differs";
  if (!works(extant, gcc))
    return "extant's caller and gcc's callee disagree";
  return works(gcc, extant) ? "passes" : "gcc's caller and extant's callee disagree";
}

int main(void) {
  unsigned long long state = 1;
  for (unsigned at = 0; at < sizeof bytes; at++) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    numbers[at % POOL] = state ^ state >> 32;
    /* Any of these make a normal number of any float type. */
    bytes[at] = 0x88 + (state >> 59);
  }
  catch_signals();
  for (unsigned at = 0; by_clang[at].caller; at++)
    puts(judge(&by_clang[at], &by_gcc[at], &by_extant[at]));
}
