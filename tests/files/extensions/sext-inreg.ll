; G_SEXT_INREG is formed before a later shift or product can break its pair.
; TARGETS: aarch64
; RUN: %llc %s -stop-after=combine -o - | FileCheck %s

; CHECK-LABEL: @then_shift
; CHECK: [[BYTE:%[0-9]+]]:i32 = G_SEXT_INREG {{.*}}, #8
; CHECK-NEXT: G_ASHR [[BYTE]], i32 2
define i32 @then_shift(i32 %x) {
  %up = shl i32 %x, 24
  %byte = ashr i32 %up, 24
  %r = ashr i32 %byte, 2
  ret i32 %r
}

; CHECK-LABEL: @then_product
; CHECK: [[HALF:%[0-9]+]]:i32 = G_SEXT_INREG {{.*}}, #16
; CHECK-NEXT: G_SHL [[HALF]], i32 2
define i32 @then_product(i32 %x) {
  %up = shl i32 %x, 16
  %half = ashr i32 %up, 16
  %r = mul i32 %half, 4
  ret i32 %r
}

; CHECK-LABEL: @from_casts
; CHECK: :<4 x i32> = G_SEXT_INREG {{.*}}, #5
define <4 x i32> @from_casts(<4 x i32> %x) {
  %narrow = trunc <4 x i32> %x to <4 x i5>
  %r = sext <4 x i5> %narrow to <4 x i32>
  ret <4 x i32> %r
}
