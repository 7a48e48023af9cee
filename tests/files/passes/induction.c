// A product of the counter and an invariant becomes a pointer that moves by the invariant.
// RUN: %clang -O1 -S -emit-llvm %s -o - | %llc -o - | FileCheck %s

// CHECK-LABEL: column:
// CHECK-NOT: {{mul|madd|mla}}
// CHECK: .size
int column(const short *from, long count, long stride) {
  int sum = 0;
  for (long row = 0; row < count; row++) sum ^= from[row * stride];
  return sum;
}
