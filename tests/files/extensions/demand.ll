; The combiner changes bits that nothing reads, and drops the promises that depended on them.
; TARGETS: aarch64
; RUN: %llc %s -stop-after=combine-legal -o - | FileCheck %s

; CHECK-LABEL: @narrowed
; CHECK-NOT: EXT
; CHECK: :i32 = G_MUL
; CHECK: :i32 = G_ADD
; CHECK-NOT: EXT
; CHECK: RETURN
define i32 @narrowed(i32 %x, i64 %k, ptr %out) {
  %wide = sext i32 %x to i64
  %product = mul i64 %wide, %k
  %low = trunc i64 %product to i32
  store i32 %low, ptr %out
  %sum = add i64 %wide, %k
  %r = trunc i64 %sum to i32
  ret i32 %r
}

; CHECK-LABEL: @any_extend
; CHECK: G_ANYEXT
define i64 @any_extend(i32 %x) {
  %wide = sext i32 %x to i64
  %r = shl i64 %wide, 40
  ret i64 %r
}

; CHECK-LABEL: @flags_go_with_the_mask
; CHECK-NOT: G_AND
; CHECK-NOT: nuw
; CHECK: G_STORE
define void @flags_go_with_the_mask(i32 %x, i32 %y, ptr %out) {
  %low = and i32 %x, 65535
  %sum = add nuw i32 %low, 1
  %more = mul nuw i32 %sum, %y
  %r = trunc i32 %more to i8
  store i8 %r, ptr %out
  ret void
}

; A freeze hides what the flags promised.
; CHECK-LABEL: @no_fact_crosses_a_freeze
; CHECK: G_AND {{.*}} 2147483647
define i64 @no_fact_crosses_a_freeze(i32 %x) {
  %wide = zext nneg i32 %x to i64
  %frozen = freeze i64 %wide
  %r = and i64 %frozen, 2147483647
  ret i64 %r
}
