; A sext whose added bits nobody reads becomes a zext, in place. Nothing else changes.
; RUN: extant opt -passes=bdce -S %s -o %t.ll && FileCheck %s < %t.ll
; RUN: extant verify %s %t.ll

; CHECK-LABEL: @two_users(
; CHECK-NEXT: %wide = zext i8 %x to i32
; CHECK-NEXT: %low = and i32 %wide, 15
; CHECK-NEXT: %moved = lshr i32 %wide, 4
; CHECK-NEXT: %high = and i32 %moved, 15
; CHECK-NEXT: %sum = add nuw i32 %low, %high
define i32 @two_users(i8 %x) {
  %wide = sext i8 %x to i32
  %low = and i32 %wide, 15
  %moved = lshr i32 %wide, 4
  %high = and i32 %moved, 15
  %sum = add nuw i32 %low, %high
  ret i32 %sum
}

; CHECK-LABEL: @one_user_reads_an_added_bit(
; CHECK-NEXT: %wide = sext
define i32 @one_user_reads_an_added_bit(i8 %x) {
  %wide = sext i8 %x to i32
  %low = and i32 %wide, 15
  %high = and i32 %wide, 256
  %sum = or i32 %low, %high
  ret i32 %sum
}

; CHECK-LABEL: @or_covers(
; CHECK-NEXT: %wide = zext
define i32 @or_covers(i8 %x) {
  %wide = sext i8 %x to i32
  %set = or i32 %wide, -256
  ret i32 %set
}

; CHECK-LABEL: @xor_reads(
; CHECK-NEXT: %wide = sext
define i32 @xor_reads(i8 %x) {
  %wide = sext i8 %x to i32
  %flipped = xor i32 %wide, -256
  ret i32 %flipped
}

; CHECK-LABEL: @shifted_out(
; CHECK-NEXT: %wide = zext
define i64 @shifted_out(i32 %x) {
  %wide = sext i32 %x to i64
  %top = shl i64 %wide, 32
  ret i64 %top
}

; CHECK-LABEL: @variable_shift(
; CHECK-NEXT: %wide = zext
; CHECK-NEXT: %same = sext
define i8 @variable_shift(i16 %x, i32 %n) {
  %wide = sext i16 %x to i32
  %same = sext i16 %x to i32
  %up_to_7 = and i32 %n, 7
  %up_to_15 = and i32 %n, 15
  %a = lshr i32 %wide, %up_to_7
  %b = lshr i32 %same, %up_to_15
  %both = xor i32 %a, %b
  %byte = trunc i32 %both to i8
  ret i8 %byte
}

; CHECK-LABEL: @odd_vector(
; CHECK-NEXT: %wide = zext <128 x i24> %x to <128 x i40>
define <128 x i40> @odd_vector(<128 x i24> %x) {
  %wide = sext <128 x i24> %x to <128 x i40>
  %low = and <128 x i40> %wide, splat (i40 65535)
  ret <128 x i40> %low
}

; CHECK-LABEL: @through_lanes(
; CHECK-NEXT: %wide = zext
; CHECK-NEXT: %scalar = zext
define i8 @through_lanes(<2 x i8> %x, i8 %y, i32 %at) {
  %wide = sext <2 x i8> %x to <2 x i32>
  %scalar = sext i8 %y to i32
  %with = insertelement <2 x i32> %wide, i32 %scalar, i32 0
  %swapped = shufflevector <2 x i32> %with, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  %lane = extractelement <2 x i32> %swapped, i32 %at
  %byte = trunc i32 %lane to i8
  ret i8 %byte
}

; CHECK-LABEL: @one_lane_reads(
; CHECK-NEXT: %wide = sext
define <2 x i32> @one_lane_reads(<2 x i8> %x) {
  %wide = sext <2 x i8> %x to <2 x i32>
  %low = and <2 x i32> %wide, <i32 255, i32 511>
  ret <2 x i32> %low
}

; CHECK-LABEL: @freeze_reads_all(
; CHECK-NEXT: %wide = sext
define i8 @freeze_reads_all(i8 %x) {
  %wide = sext i8 %x to i32
  %frozen = freeze i32 %wide
  %byte = trunc i32 %frozen to i8
  ret i8 %byte
}

; CHECK-LABEL: @too_wide_to_track(
; CHECK-NEXT: %wide = sext
define i256 @too_wide_to_track(i128 %x) {
  %wide = sext i128 %x to i256
  %top = lshr i256 %wide, 200
  ret i256 %top
}

; CHECK-LABEL: @not_optimized(
; CHECK-NEXT: %wide = sext
define i32 @not_optimized(i8 %x) noinline optnone {
  %wide = sext i8 %x to i32
  %low = and i32 %wide, 15
  ret i32 %low
}
