; gcc reads the whole byte of a `_Bool` that is returned beside a float.

; TARGETS: riscv64
; RUN: %llc %s -o - | FileCheck %s

; CHECK: andi a0, a0, 1
define { double, i1 } @pair(double %number, i64 %bits) {
  %flag = trunc i64 %bits to i1
  %first = insertvalue { double, i1 } poison, double %number, 0
  %both = insertvalue { double, i1 } %first, i1 %flag, 1
  ret { double, i1 } %both
}
