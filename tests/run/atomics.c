// Every atomic operation at every width, alone and then from several threads.

#include <pthread.h>
#include "check.h"

#define SEQ __ATOMIC_SEQ_CST
#define FETCH(operation, T, order, after)                                                                     \
  cells[1] = old;                                                                                             \
  CHECK(__atomic_fetch_##operation(cell, value, order) == old && cells[1] == (T)(after));

#define OPERATIONS(name, T)                                                                                   \
  OPAQUE static void name(T old, T value) {                                                                   \
    static T cells[3] = {85, 0, 85};                                                                          \
    T *cell = HIDE(&cells[1]), expected = value;                                                              \
    FETCH(add, T, __ATOMIC_RELAXED, old + value)                                                              \
    FETCH(sub, T, __ATOMIC_ACQUIRE, old - value)                                                              \
    FETCH(and, T, __ATOMIC_RELEASE, old & value)                                                              \
    FETCH(or, T, __ATOMIC_ACQ_REL, old | value)                                                               \
    FETCH(xor, T, SEQ, old ^ value)                                                                           \
    FETCH(nand, T, SEQ, ~(old & value))                                                                       \
    FETCH(min, T, SEQ, old < value ? old : value)                                                             \
    FETCH(max, T, SEQ, old > value ? old : value)                                                             \
    __atomic_store_n(cell, value, __ATOMIC_RELEASE);                                                          \
    CHECK(__atomic_exchange_n(cell, old, SEQ) == value && __atomic_load_n(cell, __ATOMIC_ACQUIRE) == old);    \
    CHECK(!__atomic_compare_exchange_n(cell, &expected, 1, 0, SEQ, SEQ) && expected == old && *cell == old);  \
    CHECK(__atomic_compare_exchange_n(cell, &expected, value, 0, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE));        \
    CHECK(*cell == value && cells[0] == 85 && cells[2] == 85);                                                \
  }

#ifdef __SIZEOF_INT128__
typedef __int128 widest;
#else
typedef long long widest;
#endif

#define TYPES(X)                                                                                              \
  X(test_s8, signed char) X(test_u8, unsigned char) X(test_s16, short) X(test_u16, unsigned short)            \
  X(test_s32, int) X(test_u32, unsigned) X(test_s64, long long) X(test_u64, unsigned long long) X(test_wide, widest)
TYPES(OPERATIONS)

enum { THREADS = 4, ROUNDS = 5000 };
static unsigned short halves[2];
static _Atomic double sum;
static widest total;
static char lock;
static int guarded;

static void *work(void *unused) {
  for (int round = 0; round < ROUNDS; round++) {
    __atomic_fetch_add(&halves[round & 1], 1, __ATOMIC_RELAXED);
    sum += 0.5;
    __atomic_fetch_sub(&total, 3, SEQ);
    while (__atomic_test_and_set(&lock, __ATOMIC_RELAXED)) {}
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    guarded++;
    __atomic_signal_fence(SEQ);
    __atomic_clear(&lock, __ATOMIC_RELEASE);
  }
  return unused;
}

int main(void) {
#define RUN(name, T) name(HIDE((T)-100), HIDE((T)77)), name(HIDE((T)3), HIDE((T)-2));
  TYPES(RUN)

  pthread_t threads[THREADS];
  for (int index = 0; index < THREADS; index++) CHECK(pthread_create(&threads[index], 0, work, 0) == 0);
  for (int index = 0; index < THREADS; index++) pthread_join(threads[index], 0);
  int all = THREADS * ROUNDS;
  CHECK(halves[0] == all / 2 && halves[1] == all / 2 && sum == all / 2 && total == -3 * all && guarded == all);
}
