// An array of characters lies above every other local, so that it overflows into the guard and nothing else.
// RUN: %clang -O1 -fstack-protector-strong -S -emit-llvm %s -o code.ll
// RUN: for level in -O0 -O2; do %llc $level -filetype=obj code.ll -o code.o; %link code.o -o program; %run ./program; done
#include <stdint.h>

__attribute__((noinline)) uintptr_t place(void *object) {
  __asm__ volatile("" : "+r"(object)::"memory");
  return (uintptr_t)object;
}

struct account { long long a, b, c, d, e, f, g, h, i, j, k, l; };

int ordered(void) {
  char name[16];
  _Alignas(64) char aligned[8];
  struct { int length; struct { char text[40]; } inner; } record;
  int numbers[20];
  struct account account;
  return place(name) > place(&record) && place(aligned) > place(&record) && place(&record) > place(numbers) &&
         place(numbers) > place(&account);
}

// The account must not get above the name by sharing the memory of a longer array.
int shared(void) {
  char name[16];
  {
    char line[200];
    place(line);
  }
  struct account account;
  return place(name) > place(&account);
}

int main(void) { return !ordered() || !shared(); }
