; With NEON, extensions that a widening instruction can perform are copied to just before it.
; RUN: extant opt -codegenprepare -S -mtriple=armv7-apple-darwin < %s | FileCheck %s
; RUN: extant opt -codegenprepare -S -mtriple=armv6-unknown-linux -mattr=+neon < %s | FileCheck %s
; RUN: extant opt -passes=codegenprepare,verify -S -mtriple=aarch64-linux-gnu %s -o %t.ll && FileCheck %s < %t.ll
; RUN: extant verify %s %t.ll --function=both --function=other_user --function=accumulate

; Without it, nothing moves.
; RUN: for flags in armv6-unknown-linux thumbv7m-none-eabi 'armv7 -mattr=-neon' 'aarch64 -mattr=-neon' x86_64 riscv64; do \
; RUN:   diff <(extant opt -mtriple=$flags -codegenprepare %s) <(extant opt -mtriple=$flags %s); done

; CHECK-LABEL: @both(
; CHECK-NEXT: entry:
; CHECK-NEXT: br i1
; CHECK: add:
; CHECK-NEXT: %0 = zext <4 x i16> %x to <4 x i32>
; CHECK-NEXT: %1 = zext <4 x i16> %y to <4 x i32>
; CHECK-NEXT: %sum = add <4 x i32> %0, %1
; CHECK: sub:
; CHECK-NEXT: %here = sext <4 x i16> %y to <4 x i32>
; CHECK-NEXT: %between = xor
; CHECK-NEXT: %2 = zext <4 x i16> %x to <4 x i32>
; CHECK-NEXT: %difference = sub <4 x i32> %2, %here
define <4 x i32> @both(<4 x i16> %x, <4 x i16> %y, i1 %c) {
entry:
  %a = zext <4 x i16> %x to <4 x i32>
  %b = zext <4 x i16> %y to <4 x i32>
  br i1 %c, label %add, label %sub
add:
  %sum = add <4 x i32> %a, %b
  ret <4 x i32> %sum
sub:
  %here = sext <4 x i16> %y to <4 x i32>
  %between = xor i1 %c, true
  %difference = sub <4 x i32> %a, %here
  ret <4 x i32> %difference
}

; CHECK-LABEL: @other_user(
; CHECK-NEXT: entry:
; CHECK-NEXT: %a = sext
; CHECK: then:
; CHECK-NEXT: %0 = sext <2 x i32> %x
; CHECK-NEXT: %sum = add <2 x i64> %0, %wide
; CHECK: ret <2 x i64> %a
define <2 x i64> @other_user(<2 x i32> %x, <2 x i64> %wide, i1 %c) {
entry:
  %a = sext <2 x i32> %x to <2 x i64>
  br i1 %c, label %then, label %else
then:
  %sum = add <2 x i64> %a, %wide
  ret <2 x i64> %sum
else:
  ret <2 x i64> %a
}

; CHECK-LABEL: @nothing_folds(
; CHECK: next:
; CHECK-NEXT: %sum = add <4 x i32> %quadrupled, %quadrupled
; CHECK-NEXT: %from = sub <4 x i32> %doubled, %sum
define <4 x i32> @nothing_folds(<4 x i8> %x, <4 x i16> %y) {
  %quadrupled = zext <4 x i8> %x to <4 x i32>
  %doubled = zext <4 x i16> %y to <4 x i32>
  br label %next
next:
  %sum = add <4 x i32> %quadrupled, %quadrupled
  %from = sub <4 x i32> %doubled, %sum
  ret <4 x i32> %from
}

; CHECK-LABEL: @accumulate(
; CHECK-NEXT: br label
; CHECK: next:
; CHECK-NEXT: [[A:%.*]] = sext <8 x i8> %x
; CHECK-NEXT: [[B:%.*]] = sext <8 x i8> %y
; CHECK-NEXT: [[PRODUCT:%.*]] = mul nsw <8 x i16> [[A]], [[B]]
; CHECK-NEXT: %sum = add <8 x i16> %total, [[PRODUCT]]
define <8 x i16> @accumulate(<8 x i8> %x, <8 x i8> %y, <8 x i16> %total) {
  %a = sext <8 x i8> %x to <8 x i16>
  %b = sext <8 x i8> %y to <8 x i16>
  %product = mul nsw <8 x i16> %a, %b
  br label %next
next:
  %sum = add <8 x i16> %total, %product
  ret <8 x i16> %sum
}

; CHECK-LABEL: @absolute_difference(
; CHECK-NEXT: br label
; CHECK: next:
; CHECK-NEXT: zext
; CHECK-NEXT: zext
; CHECK-NEXT: sub
; CHECK-NEXT: @llvm.abs
define <8 x i16> @absolute_difference(<8 x i8> %x, <8 x i8> %y) {
  %a = zext <8 x i8> %x to <8 x i16>
  %b = zext <8 x i8> %y to <8 x i16>
  %difference = sub <8 x i16> %a, %b
  br label %next
next:
  %distance = call <8 x i16> @llvm.abs.v8i16(<8 x i16> %difference, i1 false)
  ret <8 x i16> %distance
}

; CHECK-LABEL: @with_constants(
; CHECK: next:
; CHECK-NEXT: [[A:%.*]] = zext
; CHECK-NEXT: %fits = mul <8 x i16> [[A]], splat (i16 255)
; CHECK-NEXT: %too_large = mul <8 x i16> %a, splat (i16 257)
; CHECK-NEXT: [[B:%.*]] = zext
; CHECK-NEXT: %shifted = shl <8 x i16> [[B]], splat (i16 3)
define void @with_constants(<8 x i8> %x) {
  %a = zext <8 x i8> %x to <8 x i16>
  br label %next
next:
  %fits = mul <8 x i16> %a, splat (i16 255)
  %too_large = mul <8 x i16> %a, splat (i16 257)
  %shifted = shl <8 x i16> %a, splat (i16 3)
  ret void
}

; Only what is free enters a loop: not both of two different extensions, and not one of half a register.
; CHECK-LABEL: @hotter(
; CHECK: loop:
; CHECK-NEXT: %varying = load
; CHECK-NEXT: %same = zext
; CHECK-NEXT: [[A:%.*]] = zext <8 x i8> %x
; CHECK-NEXT: %long = mul <8 x i16> [[A]], %same
; CHECK-NEXT: %other = sext
; CHECK-NEXT: %mixed = sub <8 x i16> %a, %other
; CHECK-NEXT: %short = add <4 x i16> %half, %half
define void @hotter(<8 x i8> %x, <4 x i8> %y, ptr %p, i1 %again) {
  %a = zext <8 x i8> %x to <8 x i16>
  %half = zext <4 x i8> %y to <4 x i16>
  br label %loop
loop:
  %varying = load volatile <8 x i8>, ptr %p
  %same = zext <8 x i8> %varying to <8 x i16>
  %long = mul <8 x i16> %a, %same
  %other = sext <8 x i8> %varying to <8 x i16>
  %mixed = sub <8 x i16> %a, %other
  %short = add <4 x i16> %half, %half
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @turned_off_here(
; CHECK: next:
; CHECK-NEXT: %sum = add <8 x i16> %a, %a
define <8 x i16> @turned_off_here(<8 x i8> %x) "target-features"="+soft-float,-neon" {
  %a = zext <8 x i8> %x to <8 x i16>
  br label %next
next:
  %sum = add <8 x i16> %a, %a
  ret <8 x i16> %sum
}

declare <8 x i16> @llvm.abs.v8i16(<8 x i16>, i1)
