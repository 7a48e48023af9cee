; TARGETS: aarch64
; RUN: %llc %s -mattr=+fix-cortex-a53-835769 -o - | FileCheck %s
; RUN: %llc %s -o - | not grep nop

; CHECK-LABEL: {{^}}wide:
; CHECK: ldr
; CHECK-NEXT: nop
; CHECK-NEXT: madd x
define i64 @wide(ptr %p, i64 %b, i64 %c) {
  %a = load i64, ptr %p
  %product = mul i64 %a, %b
  %sum = add i64 %product, %c
  ret i64 %sum
}

; CHECK-LABEL: {{^}}narrow:
; CHECK: ldr
; CHECK-NEXT: madd w
define i32 @narrow(ptr %p, i32 %b, i32 %c) {
  %a = load i32, ptr %p
  %product = mul i32 %a, %b
  %sum = add i32 %product, %c
  ret i32 %sum
}
