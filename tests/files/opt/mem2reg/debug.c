// A variable's declaration becomes a record for each value that it takes.
// RUN: clang -g -S -emit-llvm -Xclang -disable-O0-optnone -fno-discard-value-names %s -o %t.ll
// RUN: extant opt -passes=mem2reg %t.ll | opt -passes=verify -S | FileCheck %s

// CHECK-NOT: #dbg_declare
// CHECK: #dbg_value(i32 1, [[RESULT:![0-9]+]], !DIExpression(),
// CHECK: #dbg_value(i32 %mul, [[RESULT]], !DIExpression(),
// CHECK: %result.0 = phi
// CHECK-NEXT: #dbg_value(i32 %result.0, [[RESULT]], !DIExpression(),
// CHECK: [[RESULT]] = !DILocalVariable(name: "result"
int pick(int x) {
  int result = 1;
  if (x)
    result = x * 3;
  return result;
}
