; Extensions, shifts and selects fold into the instructions that can do them.
; TARGETS: armv7
; RUN: %llc %s -o - | FileCheck %s
; RUN: %llc %s -mcpu=cortex-a15 -o - | FileCheck %s --check-prefix=DIVIDE

; CHECK-LABEL: signed_loads:
; CHECK-DAG: ldrsb
; CHECK-DAG: ldrsh
; CHECK-NOT: sxt
; CHECK: bx lr
define i32 @signed_loads(ptr %p, ptr %q) {
  %a = load i8, ptr %p
  %b = load i16, ptr %q
  %x = sext i8 %a to i32
  %y = sext i16 %b to i32
  %r = xor i32 %x, %y
  ret i32 %r
}

; CHECK-LABEL: extended_sums:
; CHECK: sxtab [[SUM:r[0-9]+]], r0, r1
; CHECK-NEXT: uxtah r0, [[SUM]], r2
define i32 @extended_sums(i32 %a, i8 %b, i16 %c) {
  %x = sext i8 %b to i32
  %y = zext i16 %c to i32
  %s = add i32 %a, %x
  %r = add i32 %s, %y
  ret i32 %r
}

; CHECK-LABEL: halves:
; CHECK: smulbb r0, r0, r1
define i32 @halves(i16 %a, i16 %b) {
  %x = sext i16 %a to i32
  %y = sext i16 %b to i32
  %r = mul i32 %x, %y
  ret i32 %r
}

; CHECK-LABEL: long_product:
; CHECK: smull r0, r1,
; CHECK-NEXT: bx lr
define i64 @long_product(i32 %a, i32 %b) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %r = mul i64 %x, %y
  ret i64 %r
}

; CHECK-LABEL: long_sum:
; CHECK: umlal r0, r1, r2, r3
; CHECK-NEXT: bx lr
define i64 @long_sum(i64 %s, i32 %a, i32 %b) {
  %x = zext i32 %a to i64
  %y = zext i32 %b to i64
  %p = mul i64 %x, %y
  %r = add i64 %s, %p
  ret i64 %r
}

; CHECK-LABEL: carries:
; CHECK: adds r0, r0, r2
; CHECK-NEXT: adc r1, r1, r3
define i64 @carries(i64 %a, i64 %b) {
  %r = add i64 %a, %b
  ret i64 %r
}

; CHECK-LABEL: conditional:
; CHECK: cmp r1, r2
; CHECK-NEXT: addlt r0, r0, r1, lsl #3
define i32 @conditional(i32 %a, i32 %b, i32 %c) {
  %less = icmp slt i32 %b, %c
  %shifted = shl i32 %b, 3
  %sum = add i32 %a, %shifted
  %r = select i1 %less, i32 %sum, i32 %a
  ret i32 %r
}

; A float fills the gap that a double left.
; CHECK-LABEL: back_filled:
; CHECK: vadd.f32 s0, s0, s1
define float @back_filled(float %a, double %b, float %c) {
  %r = fadd float %a, %c
  ret float %r
}

; CHECK-LABEL: quotient:
; CHECK: __aeabi_idiv
; DIVIDE-LABEL: quotient:
; DIVIDE: sdiv r0, r0, r1
define i32 @quotient(i32 %a, i32 %b) {
  %r = sdiv i32 %a, %b
  ret i32 %r
}
