; Instructions of which no bit is read go, and operands of which no bit is read become zero.
; RUN: extant opt -bdce -verify -S %s --stats 2> %t.stats | FileCheck %s
; RUN: FileCheck %s --check-prefix=STATS < %t.stats

; STATS: 7 bdce - Number of instructions removed
; STATS: 4 bdce - Number of instructions trivialized
; STATS: 1 bdce - Number of sign extension instructions converted

declare i32 @pure(i32) nounwind willreturn memory(none)
declare i32 @effect(i32)
declare i32 @llvm.fshl.i32(i32, i32, i32)

; CHECK-LABEL: @calls(
; CHECK-NEXT: %b = call i32 @effect(i32 %x)
; CHECK-NEXT: %a.low = and i32 0, 15
; CHECK-NEXT: %b.low = and i32 0, 15
define i32 @calls(i32 %x) {
  %a = call i32 @pure(i32 %x)
  %b = call i32 @effect(i32 %x)
  %a.low = and i32 %a, 15
  %b.low = and i32 %b, 15
  %both = or i32 %a.low, %b.low
  %high = lshr i32 %both, 4
  ret i32 %high
}

; CHECK-LABEL: @one_use_of_two(
; CHECK-NEXT: %joined = call i32 @llvm.fshl.i32(i32 0, i32 %x, i32 8)
define i8 @one_use_of_two(i32 %x) {
  %joined = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 8)
  %byte = trunc i32 %joined to i8
  ret i8 %byte
}

; CHECK-LABEL: @vector(
; CHECK-NEXT: %up = shl <2 x i16> zeroinitializer, splat (i16 8)
define <2 x i8> @vector(<2 x i16> %x) {
  %square = mul <2 x i16> %x, %x
  %up = shl <2 x i16> %square, splat (i16 8)
  %low = trunc <2 x i16> %up to <2 x i8>
  ret <2 x i8> %low
}

; CHECK-LABEL: @memory(
; CHECK-NEXT: %kept = load volatile i32, ptr %p
; CHECK-NEXT: ret void
define void @memory(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 4
  %gone = load float, ptr %next
  %also = fadd float %gone, 1.0
  %kept = load volatile i32, ptr %p
  ret void
}

; CHECK-LABEL: @loop(
; CHECK: %wide = zext i8 %x to i32
; CHECK-NOT: %unused
; CHECK: %next = add i32 %sum, %wide
; CHECK-NOT: %unused
define i8 @loop(i8 %x, i1 %again) {
entry:
  %wide = sext i8 %x to i32
  br label %loop
loop:
  %sum = phi i32 [ 0, %entry ], [ %next, %loop ]
  %unused = phi i32 [ 0, %entry ], [ %unused.next, %loop ]
  %next = add nsw i32 %sum, %wide
  %unused.next = add i32 %unused, %next
  br i1 %again, label %loop, label %done
done:
  %byte = trunc i32 %next to i8
  ret i8 %byte
}
