; A function with `llvm.eh.unwind.init` saves every register that its callers may keep a value in.
; RUN: extant llc -march=x86-64 %s -o - | FileCheck %s --check-prefix=X86
; RUN: extant llc -march=aarch64 %s -o - | FileCheck %s --check-prefix=AARCH64
; RUN: extant llc -march=armv7 %s -o - | FileCheck %s --check-prefix=ARM
; RUN: extant llc -march=riscv64 %s -o - | FileCheck %s --check-prefix=RISCV

; X86-COUNT-6: pushq %r{{b|1}}
; X86: call
; AARCH64-COUNT-6: stp x
; AARCH64-COUNT-4: stp d
; AARCH64: bl scan
; ARM: push {r4, r5, r6, r7, r8, r9, r10, r11, lr}
; ARM: vpush {d8
; RISCV-COUNT-12: {{[^f]}}sd s
; RISCV-COUNT-12: fsd fs
define void @collect() {
  call void @llvm.eh.unwind.init()
  call void @scan()
  ret void
}

declare void @scan()
