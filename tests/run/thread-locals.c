// Each thread has its own copy, in each of the four models.
// CFLAGS: -fPIC

#include <pthread.h>
#include "check.h"

#define MODEL(name) __attribute__((tls_model(name)))
__thread int general = 1;
static __thread long long local[3] = {2, 3, 4};
MODEL("initial-exec") __thread short initial = 5;
MODEL("local-exec") __thread char executable[5000];

// The arguments are live across the look-ups, which may be calls.
OPAQUE static double update(int step, double scale, int index) {
  general += step;
  local[index] += step;
  initial += step;
  executable[4999] += step;
  return scale * (general + local[2] + initial + executable[4999]) + step;
}

static void *work(void *other) {
  CHECK(update(HIDE(10), HIDE(0.5), HIDE(2)) == 35);
  CHECK(other != &general && local[0] == 2);
  return 0;
}

int main(void) {
  CHECK(update(HIDE(1), HIDE(2.0), HIDE(2)) == 29);
  pthread_t thread;
  CHECK(pthread_create(&thread, 0, work, &general) == 0 && pthread_join(thread, 0) == 0);
  CHECK(general == 2 && local[2] == 5 && initial == 6 && executable[4999] == 1);
}
