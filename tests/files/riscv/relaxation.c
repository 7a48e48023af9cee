// Our code stays right between objects that both linkers shorten, whether it is an object or assembled text.
// TARGETS: riscv64
// RUN: %clang -O2 -fPIE -fexceptions -S -emit-llvm %s -o %t.ll
// RUN: %llc -relocation-model=pic -filetype=obj %t.ll -o direct.o
// RUN: %llc -relocation-model=pic %t.ll -o %t.s && %as %t.s -o gnu.o && %mc %t.s -o llvm.o
// RUN: llvm-readelf -r direct.o gnu.o llvm.o | not grep -E 'R_RISCV_(RELAX|ALIGN)'
// RUN: %gcc -O2 -mrelax -fexceptions -c -DBEFORE %s -o before.o && %gcc -O2 -mrelax -fexceptions -c -DAFTER %s -o after.o
// RUN: for ours in direct.o gnu.o llvm.o; do \
// RUN:   %gcc before.o $ours after.o -o dynamic; %gcc -static before.o $ours after.o -o static; \
// RUN:   %link before.o $ours after.o -o lld; \
// RUN:   for program in dynamic static lld; do \
// RUN:     %run ./$program; llvm-objdump -d --disassemble-symbols=main $program | FileCheck %s; \
// RUN:   done; \
// RUN: done

// The linker did shorten the call in the other object.
// CHECK: jal {{.*}} <ours>

#include <unwind.h>

int ours(int), leaf(int), depth(void);

#if defined BEFORE
int main(void) {
  int total = 0;
  for (int i = 0; i < 7; i++) total += ours(i);
  return total != 1 + 6 + 42 + 14 + 9 + 1 + 77;
}
#elif defined AFTER
int leaf(int x) { return x + 1; }

static _Unwind_Reason_Code count(struct _Unwind_Context *context, void *frames) {
  ++*(int *)frames;
  return _URC_NO_REASON;
}

int depth(void) {
  int frames = 0;
  _Unwind_Backtrace(count, &frames);
  return frames;
}
#else
int global = 40;
static __thread int local = 7;

__attribute__((noinline, aligned(64))) static int aligned(int x) { return leaf(x) * 3; }

int ours(int x) {
  switch (x) {
  case 0: return leaf(x);
  case 1: return aligned(x);
  case 2: return global += x;
  case 3: return local *= 2;
  case 4: return leaf(leaf(x)) + 3;
  case 5: return depth() >= 4;
  default: return (unsigned long)aligned % 64 + 77;
  }
}
#endif
