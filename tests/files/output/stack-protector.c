// A buffer that overflows ends the program before its function returns, and only functions at risk pay for that.
// RUN: for mode in protector protector-strong protector-all; do for level in -O0 -O2; do \
// RUN:   %clang -O1 -fstack-$mode -S -emit-llvm %s -o $mode.ll; %llc $level -filetype=obj $mode.ll -o code.o; \
// RUN:   %link code.o -o program; ulimit -c 0; %run ./program; \
// RUN:   for kind in fixed dynamic; do { %run ./program $kind 2>&1 || true; } | FileCheck --check-prefix=SMASHED %s; done; \
// RUN:   done; done
// SMASHED: stack smashing detected

// RUN: %llc protector.ll -o - | FileCheck --check-prefixes=CHECK,SMALL-BARE,PLAIN-BARE %s
// RUN: %llc protector-strong.ll -o - | FileCheck --check-prefixes=CHECK,SMALL,PLAIN-BARE %s
// RUN: %llc protector-all.ll -o - | FileCheck --check-prefixes=CHECK,SMALL,PLAIN %s
#include <string.h>

__attribute__((noinline)) void fill(char *buffer, int count) {
  memset(buffer, 1, count);
  __asm__ volatile("" ::: "memory");
}

// CHECK-LABEL: {{^}}fixed:
// CHECK: __stack_chk_fail
__attribute__((noinline)) int fixed(int count) {
  char buffer[32];
  fill(buffer, count);
  return buffer[0];
}

// CHECK-LABEL: {{^}}dynamic:
// CHECK: __stack_chk_fail
__attribute__((noinline)) int dynamic(int size, int count) {
  char buffer[size];
  fill(buffer, count);
  return buffer[0];
}

// CHECK-LABEL: {{^}}small:
// SMALL: __stack_chk_fail
// SMALL-BARE-NOT: __stack_chk_fail
int small(void) {
  char byte;
  fill(&byte, 1);
  return byte;
}

// CHECK-LABEL: {{^}}plain:
// PLAIN: __stack_chk_fail
// PLAIN-BARE-NOT: __stack_chk_fail
int plain(int x) {
  volatile int copy = x;
  return copy;
}

// CHECK-LABEL: {{^}}main:
int main(int argc, char **argv) {
  char kind = argc > 1 ? argv[1][0] : 0;
  return fixed(kind == 'f' ? 48 : 32) + dynamic(16 * argc, kind == 'd' ? 128 : 16) - 2;
}
