// Arrays that are walked with a stride that is known only when the loop starts.
#include "check.h"

static short table[4096];

OPAQUE static long column(const short *from, long first, long count, long stride) {
  long sum = 0;
  for (long row = 0; row < count; row++) sum = sum * 3 + from[(first + row) * stride + 1];
  return sum;
}

OPAQUE static long backwards(const short *from, long count, long stride) {
  long sum = 0;
  for (long row = count; row > 2; row -= 2) sum = sum * 3 + from[(5 - row) * stride] - from[row * stride + row];
  return sum;
}

static long at(long index) { return ((volatile short *)table)[2048 + HIDE(index)]; }

int main(void) {
  for (int index = 0; index < 4096; index++) table[index] = index * 31 % 101;
  for (long stride = -9; stride < 10; stride++)
    for (long count = 0; count < 12; count++) {
      long down = 0, up = 0;
      for (volatile long row = 0; row < count; row++) down = down * 3 + at((7 + row) * stride + 1);
      for (volatile long row = count; row > 2; row -= 2) up = up * 3 + at((5 - row) * stride) - at(row * stride + row);
      CHECK(column(table + 2048, HIDE(7), count, stride) == down);
      CHECK(backwards(table + 2048, count, stride) == up);
    }
}
