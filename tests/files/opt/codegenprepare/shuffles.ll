; AArch64 can also read a high half or one lane in place. On 32-bit Arm, shuffles stay under their extensions.
; RUN: extant opt -passes=codegenprepare,verify -S -mtriple=arm64-apple-ios %s | FileCheck %s --check-prefixes=ALL,A64
; RUN: extant opt -passes=codegenprepare,verify -S -mtriple=armv7-linux %s | FileCheck %s --check-prefixes=ALL,ARM

; ALL-LABEL: @high_halves(
; ARM-NEXT: %x.high = shufflevector
; ARM-NEXT: %y.high = shufflevector
; ALL-NEXT: br label
; ALL: next:
; A64-NEXT: shufflevector <8 x i16> %x
; ALL-NEXT: sext
; A64-NEXT: shufflevector <8 x i16> %y
; ALL-NEXT: sext
; ALL-NEXT: %difference = sub
define <4 x i32> @high_halves(<8 x i16> %x, <8 x i16> %y) {
  %x.high = shufflevector <8 x i16> %x, <8 x i16> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %y.high = shufflevector <8 x i16> %y, <8 x i16> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %a = sext <4 x i16> %x.high to <4 x i32>
  %b = sext <4 x i16> %y.high to <4 x i32>
  br label %next
next:
  %difference = sub <4 x i32> %a, %b
  ret <4 x i32> %difference
}

; ALL-LABEL: @different_halves(
; ALL-NEXT: %low = shufflevector
; ALL-NEXT: %high = shufflevector
; ALL-NEXT: br label
define <4 x i32> @different_halves(<8 x i16> %x) {
  %low = shufflevector <8 x i16> %x, <8 x i16> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %high = shufflevector <8 x i16> %x, <8 x i16> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %a = sext <4 x i16> %low to <4 x i32>
  %b = sext <4 x i16> %high to <4 x i32>
  br label %next
next:
  %sum = add <4 x i32> %a, %b
  ret <4 x i32> %sum
}

; ALL-LABEL: @lanes(
; ALL: next:
; A64-NEXT: shufflevector <4 x float>
; ALL-NEXT: %scaled = fmul
; A64-NEXT: shufflevector <8 x i16>
; ALL-NEXT: %long = call
define void @lanes(<4 x float> %f, <8 x i16> %x, <4 x i16> %y) {
  %factor = shufflevector <4 x float> %f, <4 x float> poison, <4 x i32> splat (i32 2)
  %lane = shufflevector <8 x i16> %x, <8 x i16> poison, <4 x i32> splat (i32 5)
  br label %next
next:
  %scaled = fmul <4 x float> %f, %factor
  %long = call <4 x i32> @llvm.aarch64.neon.smull.v4i32(<4 x i16> %y, <4 x i16> %lane)
  ret void
}

; ALL-LABEL: @splat(
; ALL-NEXT: br label
; ALL: next:
; ALL-NEXT: %a = zext
; ALL-NEXT: zext i16 %s to i32
; ALL-NEXT: insertelement
; ALL-NEXT: shufflevector
; ALL-NEXT: %product = mul
define <4 x i32> @splat(<4 x i16> %x, i16 %s) {
  %wide = zext i16 %s to i32
  %first = insertelement <4 x i32> poison, i32 %wide, i64 0
  %all = shufflevector <4 x i32> %first, <4 x i32> poison, <4 x i32> zeroinitializer
  br label %next
next:
  %a = zext <4 x i16> %x to <4 x i32>
  %product = mul <4 x i32> %a, %all
  ret <4 x i32> %product
}

declare <4 x i32> @llvm.aarch64.neon.smull.v4i32(<4 x i16>, <4 x i16>)
