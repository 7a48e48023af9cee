; A function that forbids a built-in really calls the library.
; RUN: %llc %s -o - | FileCheck %s

declare double @sqrt(double) memory(none)
declare double @fabs(double) memory(none)
declare i32 @bcmp(ptr, ptr, i32)

; CHECK-LABEL: one:
; CHECK-NOT: {{(bl|call|callq)[[:space:]]+}}fabs
; CHECK: {{(bl|call|callq)[[:space:]]+}}sqrt
define double @one(double %x) "no-builtin-sqrt" {
  %size = call double @fabs(double %x)
  %root = call double @sqrt(double %size)
  ret double %root
}

; CHECK-LABEL: all:
; CHECK: {{(bl|call|callq)[[:space:]]+}}bcmp
define i32 @all(ptr %a, ptr %b) "no-builtins" {
  %differs = call i32 @bcmp(ptr %a, ptr %b, i32 1)
  ret i32 %differs
}
