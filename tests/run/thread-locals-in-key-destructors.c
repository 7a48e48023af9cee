// A key's destructor sees its thread's variables as the thread left them, and the next thread starts afresh.
#include <pthread.h>
#include "check.h"

static _Thread_local volatile int own = 1;
static pthread_key_t key;
static int rounds;

static void destroy(void *value) {
  CHECK(own++ == 2 + rounds);
  if (++rounds < 3) pthread_setspecific(key, value);
}

static void *work(void *value) {
  CHECK(own++ == 1);
  pthread_setspecific(key, value);
  return 0;
}

int main(void) {
  CHECK(!pthread_key_create(&key, destroy));
  for (int i = 0; i < 3; i++) {
    pthread_t thread;
    rounds = 0;
    CHECK(!pthread_create(&thread, 0, work, &key) && !pthread_join(thread, 0) && rounds == 3);
  }
}
