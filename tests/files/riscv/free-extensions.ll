; A zext whose added bits are unread, or whose source is not negative, becomes the free form.
; TARGETS: riscv64
; RUN: %llc %s -o - | FileCheck %s --implicit-check-not=sext.w --implicit-check-not=srli --implicit-check-not=lwu

; CHECK-LABEL: unread:
; CHECK: mul
define void @unread(i32 %a, i64 %b, ptr %out) {
  %wide = zext i32 %a to i64
  %product = mul i64 %wide, %b
  %low = trunc i64 %product to i16
  store i16 %low, ptr %out
  ret void
}

; CHECK-LABEL: promised:
; CHECK: add a0,
define ptr @promised(ptr %p, i32 signext %index) {
  %wide = zext nneg i32 %index to i64
  %q = getelementptr i8, ptr %p, i64 %wide
  ret ptr %q
}

; CHECK-LABEL: same_sign:
; CHECK: add a0,
define ptr @same_sign(ptr %p, i32 signext %index) {
  %fits = icmp samesign slt i32 %index, 100
  br i1 %fits, label %step, label %none
step:
  %wide = zext i32 %index to i64
  %q = getelementptr i8, ptr %p, i64 %wide
  ret ptr %q
none:
  ret ptr null
}

; CHECK-LABEL: after_branch:
; CHECK: lw
; CHECK: add a0,
define ptr @after_branch(ptr %p) {
  %count = load i32, ptr %p
  %some = icmp sgt i32 %count, 0
  br i1 %some, label %step, label %none
step:
  %wide = zext i32 %count to i64
  %q = getelementptr i8, ptr %p, i64 %wide
  ret ptr %q
none:
  ret ptr null
}

; CHECK-LABEL: needed:
; CHECK: slli [[RAISED:a[0-9]]], a0, 32
; CHECK: srli a0, [[RAISED]], 32
define i64 @needed(i32 signext %a) {
  %wide = zext i32 %a to i64
  ret i64 %wide
}
