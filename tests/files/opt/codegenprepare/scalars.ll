; On AArch64 a scalar extension moves to its users if each can perform it, and none runs more often.
; RUN: extant opt -passes=codegenprepare,verify -S -mtriple=aarch64 %s | FileCheck %s
; RUN: diff <(extant opt -mtriple=armv7 -codegenprepare %s) <(extant opt -mtriple=armv7 %s)

; CHECK-LABEL: @all_fold(
; CHECK-NEXT: br i1
; CHECK: address:
; CHECK-NEXT: [[A:%.*]] = sext i32 %i to i64
; CHECK-NEXT: getelementptr i64, ptr %p, i64 [[A]]
; CHECK: arithmetic:
; CHECK-NEXT: [[B:%.*]] = sext i32 %i to i64
; CHECK-NEXT: %scaled = shl i64 [[B]], 2
define i64 @all_fold(ptr %p, i32 %i, i64 %base, i1 %c) {
  %index = sext i32 %i to i64
  br i1 %c, label %address, label %arithmetic
address:
  %at = getelementptr i64, ptr %p, i64 %index
  %loaded = load i64, ptr %at
  ret i64 %loaded
arithmetic:
  %scaled = shl i64 %index, 2
  %sum = sub i64 %base, %scaled
  ret i64 %sum
}

; CHECK-LABEL: @stay(
; CHECK: loop:
; CHECK-NOT: ext i
; CHECK: ret
define i64 @stay(ptr %p, i32 %i, i32 %j, i64 %base, i1 %again) {
  %byte = load i8, ptr %p
  %of_load = sext i8 %byte to i64
  %needed = sext i32 %i to i64
  %invariant = sext i32 %j to i64
  br label %loop
loop:
  %hot = add i64 %base, %invariant
  br i1 %again, label %loop, label %done
done:
  %a = add i64 %hot, %of_load
  %b = add i64 %a, %needed
  %c = xor i64 %b, %needed
  ret i64 %c
}
