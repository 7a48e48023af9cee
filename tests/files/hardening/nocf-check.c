// No indirect call may land on a `nocf_check` function, but its own indirect jumps still need their marks.
// TARGETS: x86_64
// RUN: %clang -O1 -fcf-protection=branch -S -emit-llvm %s -o code.ll
// RUN: %llc code.ll -o - | FileCheck %s
void first(void), second(void);

// CHECK-LABEL: hidden:
// CHECK-NOT: endbr64
// CHECK: jmp{{.*}}*
// CHECK: endbr64
__attribute__((nocf_check, noinline)) void hidden(int which) {
  static void *volatile labels[] = {&&one, &&two};
  goto *labels[which];
one: first();
two: second();
}

// CHECK-LABEL: direct:
// CHECK: endbr64
// CHECK: hidden
void direct(int which) { hidden(which); }
