; Where either extension would do, the target's costs choose.
; RUN: extant opt -passes=bdce -S %s | FileCheck %s --check-prefixes=ALL,ZERO,UNEXTENDED
; RUN: extant opt -passes=bdce -S %s -mtriple=x86_64-linux | FileCheck %s --check-prefixes=ALL,ZERO,UNEXTENDED
; RUN: extant opt -passes=bdce -S %s -mtriple=aarch64 | FileCheck %s --check-prefixes=ALL,ZERO,UNEXTENDED
; RUN: extant opt -passes=bdce -S %s -mtriple=armv7 | FileCheck %s --check-prefixes=ALL,ZERO,EXTENDED
; RUN: extant opt -passes=bdce -S %s -mtriple=riscv64 -o %t.ll
; RUN: FileCheck %s --check-prefixes=ALL,SIGN,EXTENDED < %t.ll && extant verify %s %t.ll

; ALL-LABEL: @word(
; ZERO-NEXT: %a = zext
; ZERO-NEXT: %b = zext
; SIGN-NEXT: %a = sext
; SIGN-NEXT: %b = sext
; ALL-NEXT: %sum = add i64
define i32 @word(i32 %x, i32 %y) {
  %a = sext i32 %x to i64
  %b = zext i32 %y to i64
  %sum = add nsw i64 %a, %b
  %low = trunc i64 %sum to i32
  ret i32 %low
}

; ALL-LABEL: @byte(
; ALL-NEXT: %a = zext
; EXTENDED-NEXT: %b = sext
; UNEXTENDED-NEXT: %b = zext
define i8 @byte(i8 %x, i8 signext %y) {
  %a = sext i8 %x to i32
  %b = sext i8 %y to i32
  %sum = add i32 %a, %b
  %low = trunc i32 %sum to i8
  ret i8 %low
}

; ALL-LABEL: @not_negative(
; ZERO-NEXT: %wide = zext nneg
; SIGN-NEXT: %wide = sext i32
define i64 @not_negative(i32 %x) {
  %wide = zext nneg i32 %x to i64
  ret i64 %wide
}

; The sign of %word changes, so the promise about it is no ground for a sext.
; ALL-LABEL: @promise_lost(
; ALL: %wide = zext i32 %word to i64
define i64 @promise_lost(i8 %x) {
  %narrow = sext i8 %x to i32
  %word = xor i32 %narrow, -1
  %wide = zext nneg i32 %word to i64
  %ends = and i64 %wide, -4294967041
  ret i64 %ends
}
