// Internal functions whose narrow arguments and results the optimiser passes in other ways.
#include "../run/check.h"

static const signed char bytes[] = {-128, -1, 0, 127};
static const int offsets[] = {-2, 1};
static unsigned char stored;

OPAQUE static signed char element(const signed char *from, int index) { return from[index]; }
OPAQUE static unsigned char next(const signed char *from) { return *from; }
OPAQUE static long depth(const int *from, int index, int left) { return left ? depth(from, *from, left - 1) * 3 + index : index; }

OPAQUE static short put(unsigned char low, signed char compared) {
  stored = low + 1;
  return compared < 0 ? -300 : 300;
}

int main(void) {
  const signed char *middle = HIDE(bytes + 2);
  const int *index = HIDE(offsets + 0);
  CHECK(element(middle, index[0]) * 2L == -256 && element(middle, index[1]) * 2L == 254);
  CHECK(next(middle - 1) + 1 == 256);
  CHECK(depth(index, 5, HIDE(2)) == -19);
  volatile short result = put(HIDE(0x1ff), HIDE(0x180));
  CHECK(result == -300 && stored == 0);
}
