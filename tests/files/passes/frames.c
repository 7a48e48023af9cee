// RUN: %clang -O2 -S -emit-llvm %s -o - | %llc -o - | FileCheck %s
// TARGETS: aarch64

void use(void *, long);

// The frame is made only on the way to the call.
// CHECK-LABEL: release:
// CHECK-NOT: sp
// CHECK: b.{{gt|le|lt|ge}}
// CHECK: stp x29, x30
void release(int *count) {
  if (--*count > 0) return;
  use(count, 1);
  *count = 7;
}

// Objects that are never alive together share a slot.
// CHECK-LABEL: in_turn:
// CHECK: sub sp, sp, #1024
void in_turn(void) {
  { char first[1024]; use(first, 1); }
  { char second[1000]; use(second, 2); }
}

// CHECK-LABEL: together:
// CHECK: sub sp, sp, #2048
void together(int rounds) {
  char first[1024];
  use(first, 1);
  while (rounds--) { char second[1024]; use(second, (long)first); }
}

// Where the stack pointer moves, the locals lie above the frame pointer, within the reach of one instruction.
// CHECK-LABEL: dynamic:
// CHECK: str {{x[0-9]+}}, [x29, #{{[0-9]+}}]
void dynamic(long size) {
  volatile long fixed[400];
  char moving[size];
  fixed[0] = size;
  use(moving, 0);
}

// The argument is still in the register that brought it.
// CHECK-LABEL: twice:
// CHECK-NOT: mov x0,
// CHECK: bl use
void twice(void *object, long number) {
  use(object, number);
  use(object, number);
}
