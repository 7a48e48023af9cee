; In a loop, independent work fills the wait for a load, but no load passes a store.
; TARGETS: aarch64
; RUN: %llc %s -o - | FileCheck %s

; CHECK-LABEL: two_sums:
; CHECK:      ldrb
; CHECK:      ldrh
; CHECK:      eor
; CHECK:      strb
; CHECK:      ldrsb
; CHECK:      b.
define i32 @two_sums(ptr %p, ptr %q, ptr %r) {
entry:
  br label %loop
loop:
  %sum = phi i32 [ 0, %entry ], [ %mixed, %loop ]
  %byte = load i8, ptr %p
  %first = zext i8 %byte to i32
  %flipped = xor i32 %sum, %first
  %half = load i16, ptr %q
  %second = zext i16 %half to i32
  %mixed = mul i32 %flipped, %second
  %low = trunc i32 %mixed to i8
  store i8 %low, ptr %q
  %stop = load i8, ptr %r
  %third = sext i8 %stop to i32
  %is_same = icmp eq i32 %third, %sum
  br i1 %is_same, label %exit, label %loop
exit:
  ret i32 %mixed
}
