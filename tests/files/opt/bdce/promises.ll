; Users of a value whose undemanded bits change lose their promises, as far as a value that is demanded in full.
; RUN: extant opt -passes=bdce -S %s -o %t.ll && FileCheck %s < %t.ll
; RUN: extant verify %s %t.ll

; The proof fails if one of them stays.
; RUN: sed 's/sum = add i16/sum = add nsw i16/' %t.ll > %t.stale.ll
; RUN: not extant verify %s %t.stale.ll | FileCheck %s --check-prefix=STALE
; STALE: @chain: counterexample
; STALE: after: i8 poison

; CHECK-LABEL: @chain(
; CHECK-NEXT: %wide = zext i8 %x to i16
; CHECK-NEXT: %sum = add i16 %wide, %y
; CHECK-NEXT: %set = or i16 %sum, %z
; CHECK-NEXT: %byte = trunc i16 %set to i8
; CHECK-NEXT: %after = add nsw i8 %byte, 1
define i8 @chain(i8 %x, i16 %y, i16 %z) {
  %wide = sext i8 %x to i16
  %sum = add nsw i16 %wide, %y
  %set = or disjoint i16 %sum, %z
  %byte = trunc nsw i16 %set to i8
  %after = add nsw i8 %byte, 1
  ret i8 %after
}

; CHECK-LABEL: @zeroed(
; CHECK-NEXT: %up = shl i16 0, 8
; CHECK-NEXT: %less = sub i16 %up, %y
; CHECK-NEXT: %wide = zext i16 %less to i32
define i8 @zeroed(i16 %x, i16 %y) {
  %up = shl i16 %x, 8
  %less = sub nuw i16 %up, %y
  %wide = zext nneg i16 %less to i32
  %byte = trunc i32 %wide to i8
  ret i8 %byte
}

; A shift reads the bits that its flags speak of, and so keeps them.
; CHECK-LABEL: @shift(
; CHECK-NEXT: %wide = sext i8 %x to i16
; CHECK-NEXT: %up = shl nsw i16 %wide, 8
define i16 @shift(i8 %x) {
  %wide = sext i8 %x to i16
  %up = shl nsw i16 %wide, 8
  ret i16 %up
}

; CHECK-LABEL: @range(
; CHECK-NEXT: %wide = zext i8 %x to i16
; CHECK-NEXT: %turned = call i16 @llvm.fshl.i16(i16 %wide, i16 0, i16 4){{$}}
define i16 @range(i8 %x) {
  %wide = sext i8 %x to i16
  %turned = call noundef range(i16 -2048, 2048) i16 @llvm.fshl.i16(i16 %wide, i16 0, i16 4)
  %middle = and i16 %turned, 240
  ret i16 %middle
}

; CHECK-LABEL: @argument(
; CHECK-NEXT: %wide = zext i8 %x to i16
; CHECK-NEXT: %turned = call i16 @llvm.fshl.i16(i16 noundef %wide, i16 0, i16 4)
define i16 @argument(i8 %x) {
  %wide = sext i8 %x to i16
  %turned = call i16 @llvm.fshl.i16(i16 noundef range(i16 -128, 128) %wide, i16 0, i16 4)
  %middle = and i16 %turned, 240
  ret i16 %middle
}

declare i16 @llvm.fshl.i16(i16, i16, i16)
