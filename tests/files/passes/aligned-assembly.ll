; A statement that aligns also aligns its function.
; RUN: %llc %s -o - | FileCheck %s
; RUN: %llc %s -filetype=obj -o %t.o && llvm-nm -S -t d %t.o | FileCheck %s --check-prefix=SIZE

; CHECK: .p2align 6
; CHECK: aligned:
; CHECK: .p2align 6
; SIZE: {{0+(6[5-9]|7[0-9])}} T aligned
define void @aligned(ptr %p, i32 %v) {
  store volatile i32 %v, ptr %p
  call void asm sideeffect ".p2align 6", ""()
  store volatile i32 %v, ptr %p
  ret void
}
