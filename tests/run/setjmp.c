// Values that do not change after setjmp survive longjmp, however the registers and spill slots are used between.

#include <setjmp.h>
#include "check.h"

static jmp_buf target;

OPAQUE static int source(int seed) { return HIDE(seed) * 3; }
OPAQUE static void leave(int code) { longjmp(target, code); }

#define TWELVE(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11)
#define BEFORE(n) int before##n = source(n); double half##n = source(n) * 0.5;
#define BETWEEN(n) int between##n = source(100 + n); double other##n = source(200 + n);
#define USE(n) CHECK(between##n == source(100 + n) && other##n == source(200 + n));
#define AFTER(n) CHECK(before##n == 3 * n && half##n == 1.5 * n);

OPAQUE static int under_pressure(void) {
  TWELVE(BEFORE)
  if (setjmp(target) == 0) {
    TWELVE(BETWEEN)
    TWELVE(USE)
    leave(1);
    return 0;
  }
  TWELVE(AFTER)
  return 1;
}

OPAQUE static int repeatedly(int limit) {
  volatile int rounds = 0;
  char buffer[limit];
  buffer[limit - 1] = 7;
  if (setjmp(target) < limit) leave(++rounds);
  return rounds + HIDE(&buffer[0])[limit - 1];
}

int main(void) {
  CHECK(under_pressure() == 1);
  CHECK(repeatedly(HIDE(5)) == 12);
}
