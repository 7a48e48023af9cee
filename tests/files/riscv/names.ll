; llvm-mc takes no quoted name after `call` or `tail`.
; TARGETS: riscv64
; RUN: %llc %s -o %t.s && %as %t.s -o gnu.o && %mc %t.s -o llvm.o && %llc %s -filetype=obj -o direct.o
; RUN: for object in direct.o gnu.o llvm.o; do llvm-objdump -dr $object | FileCheck %s || exit 1; done

; CHECK: auipc ra, 0x0
; CHECK-NEXT: R_RISCV_CALL_PLT a0
; CHECK: auipc ra, 0x0
; CHECK-NEXT: R_RISCV_CALL_PLT two words
; CHECK-NEXT: 000080e7 jalr
; CHECK: auipc t1, 0x0
; CHECK-NEXT: R_RISCV_CALL_PLT two words
; CHECK-NEXT: 00030067 jr t1
define void @caller() {
  call void @a0()
  call void @"two words"()
  tail call void @"two words"()
  ret void
}

declare void @a0()
declare void @"two words"()
