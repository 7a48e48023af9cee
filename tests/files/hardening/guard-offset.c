// TARGETS: x86_64
// RUN: for offset in 0 48 -8; do %clang -fstack-protector-all -mstack-protector-guard-offset=$offset -S -emit-llvm %s -o code.ll; \
// RUN:   %llc code.ll -o - | FileCheck -DOFFSET=$offset --implicit-check-not=%fs %s; done
// CHECK-COUNT-2: %fs:[[OFFSET]]
int guarded(int x) { return x + 1; }
