; Unoptimised input is folded, and offsets reach addresses only where no sum can wrap.
; TARGETS: aarch64
; RUN: %llc %s -o - | FileCheck %s

; CHECK-LABEL: constants:
; CHECK: add w0, w0, #5
; CHECK-NEXT: ret
define i32 @constants(i32 %x) {
  %quotient = sdiv i32 -14, -7
  %same = mul i32 1, %x
  %sum = add i32 %quotient, %same
  %r = sub i32 %sum, -3
  ret i32 %r
}

; CHECK-LABEL: times_nine:
; CHECK: add w0, w0, w0, lsl #3
define i32 @times_nine(i32 %x) {
  %r = mul i32 %x, 9
  ret i32 %r
}

; CHECK-LABEL: offset:
; CHECK: add [[BASE:x[0-9]+]], x0, w1, sxtw #2
; CHECK-NEXT: ldr w0, [[[BASE]], #12]
define i32 @offset(ptr %p, i32 %i) {
  %sum = add nsw i32 %i, 3
  %index = sext i32 %sum to i64
  %q = getelementptr i32, ptr %p, i64 %index
  %r = load i32, ptr %q
  ret i32 %r
}

; CHECK-LABEL: wrapping_offset:
; CHECK: add [[SUM:w[0-9]+]], w1, #3
; CHECK-NEXT: ldr w0, [x0, [[SUM]], sxtw #2]
define i32 @wrapping_offset(ptr %p, i32 %i) {
  %sum = add i32 %i, 3
  %index = sext i32 %sum to i64
  %q = getelementptr i32, ptr %p, i64 %index
  %r = load i32, ptr %q
  ret i32 %r
}

; CHECK-LABEL: is_digit:
; CHECK: ldrb
; CHECK-NEXT: sub
; CHECK-NEXT: cmp {{w[0-9]+}}, #10
define i1 @is_digit(ptr %p) {
  %c = load i8, ptr %p
  %digit = add i8 %c, -48
  %r = icmp ult i8 %digit, 10
  ret i1 %r
}
