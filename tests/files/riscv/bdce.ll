; With no target, a sext whose added bits are unread becomes a zext. On RISC-V it is the cheaper one already.
; RUN: extant opt -passes=bdce -S %s | FileCheck %s --check-prefix=NONE
; RUN: extant opt -passes=bdce -mtriple=riscv64 -S %s | FileCheck %s --check-prefix=RISCV

; NONE: %wide = zext i32 %a to i64
; RISCV: %wide = sext i32 %a to i64
define i64 @low_bits(i32 %a, i64 %b) {
  %wide = sext i32 %a to i64
  %sum = add i64 %wide, %b
  %low = and i64 %sum, 65535
  ret i64 %low
}
