// Few machines enforce `endbr64`, so this looks for it at each kind of place that an indirect branch reaches.
// TARGETS: x86_64
// RUN: %clang -O1 -fcf-protection -S -emit-llvm %s -o code.ll; %llc code.ll -o - | FileCheck %s
// RUN: %llc -filetype=obj code.ll -o code.o; llvm-readelf --notes code.o | grep 'x86 feature: IBT, SHSTK'
// RUN: %link code.o -lstdc++ -lm -o program; %run ./program
#include <setjmp.h>

extern "C" {
__attribute__((noinline)) void raise_if(int x) { if (x) throw x; }

// CHECK-LABEL: {{^}}twice:
// CHECK-NEXT: .cfi_startproc
// CHECK-NEXT: .L
// CHECK-NEXT: endbr64
// CHECK: call{{.*}}setjmp
// CHECK-NEXT: endbr64
int twice(jmp_buf place) { return setjmp(place) ? 3 : 5; }

// CHECK-LABEL: {{^}}computed:
// CHECK-COUNT-3: endbr64
// CHECK: .size computed
int computed(int x) {
  static void *volatile places[] = {&&first, &&second};
  goto *places[x];
first:
  raise_if(0);
second:
  return x;
}
}

// CHECK-LABEL: {{^}}main:
// CHECK-COUNT-2: endbr64
int main(int count, char **) {
  try { raise_if(count); } catch (int) { return 0; }
  return 1;
}
