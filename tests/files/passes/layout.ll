; Cold code goes last, and blocks that end alike share that end.
; TARGETS: aarch64
; RUN: %llc %s -o - | FileCheck %s

declare void @fail(i32, i32) noreturn

; CHECK-LABEL: checked:
; CHECK: mul
; CHECK: ret
; CHECK: bl fail
; CHECK-NOT: bl fail
define i32 @checked(i32 %a, i32 %b) {
  %small = icmp ult i32 %a, 10
  br i1 %small, label %first, label %next
first:
  call void @fail(i32 1, i32 7)
  unreachable
next:
  %large = icmp ugt i32 %b, 99
  br i1 %large, label %second, label %fine
second:
  call void @fail(i32 1, i32 7)
  unreachable
fine:
  %r = mul i32 %a, %b
  ret i32 %r
}
