// Strict floating point obeys the rounding mode and raises its exceptions, in program order.
// CFLAGS: -ffp-model=strict -Xclang -fexperimental-strict-floating-point

#include <fenv.h>
#include <math.h>
#include "check.h"

int main(void) {
  double one = 1, three = 3, nan = NAN;
  fesetround(FE_DOWNWARD);
  double low = one / three;
  fesetround(FE_UPWARD);
  double high = one / three, rounded = rint(low);
  fesetround(FE_TONEAREST);
  CHECK(nextafter(low, 1) == high && rounded == 1);

  feclearexcept(FE_ALL_EXCEPT);
  CHECK(nan != one && one < three && (int)three == 3 && !fetestexcept(FE_INVALID));
  CHECK(!(nan < one) && fetestexcept(FE_INVALID));
  (void)(one / (three - 3));
  CHECK(fetestexcept(FE_DIVBYZERO));
}
