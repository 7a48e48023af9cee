; The lanes that fill up a register reach neither memory nor a division, and a variable index stays in range.
; TARGETS: aarch64
; RUN: %llc -O0 %s -stop-after=legalize-vectors -o - | FileCheck %s

; CHECK-LABEL: @divide
; CHECK-COUNT-3: G_SDIV
; CHECK-NOT: G_SDIV
; CHECK-COUNT-2: G_STORE
; CHECK-NOT: G_STORE
define void @divide(ptr %p, ptr %q) {
  %a = load <3 x i32>, ptr %p
  %b = load <3 x i32>, ptr %q
  %r = sdiv <3 x i32> %a, %b
  store <3 x i32> %r, ptr %p
  ret void
}

; CHECK-LABEL: @index
; CHECK: G_UMIN {{.*}}4
define i16 @index(ptr %p, i32 %i) {
  %a = load <5 x i16>, ptr %p
  %r = extractelement <5 x i16> %a, i32 %i
  ret i16 %r
}
