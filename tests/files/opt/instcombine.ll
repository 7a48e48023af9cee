; Constants fold and equal values merge, without a promise reaching where it was not made.
; RUN: extant opt -passes=instcombine %s | opt -S -passes=verify | FileCheck %s

@text = constant [4 x i8] c"abc\00"
@replaceable = weak constant i32 1
declare i64 @strlen(ptr)
declare i32 @pure(ptr) memory(none) nounwind willreturn
declare void @use(...)

; CHECK-LABEL: @constants(
; CHECK-NEXT: @use(i32 -2, double 3.750000e+00, i64 3, i16 25442, i32 %x)
define void @constants(i32 %x) {
  %quotient = sdiv i32 -7, 3
  %sum = fadd double 1.5, 2.25
  %length = call i64 @strlen(ptr @text)
  %letters = load i16, ptr getelementptr (i8, ptr @text, i64 1), align 1
  %more = add i32 %x, 5
  %same = sub i32 %more, 5
  call void (...) @use(i32 %quotient, double %sum, i64 %length, i16 %letters, i32 %same)
  ret void
}

; CHECK-LABEL: @one_bit(
; CHECK-NEXT: @use(i1 false, i1 true)
define void @one_bit() {
  %zero = fptosi double 0.5 to i1
  %minus_one = fptosi double -1.0 to i1
  call void (...) @use(i1 %zero, i1 %minus_one)
  ret void
}

; CHECK-LABEL: @no_constants(
; CHECK: @use(i32 %weak, i64 %length, double %zero, double %product)
define void @no_constants(double %x) {
  %weak = load i32, ptr @replaceable
  %length = call i64 @strlen(ptr @text) nobuiltin
  %zero = fadd double %x, 0.0
  %product = fmul double %x, 0.0
  call void (...) @use(i32 %weak, i64 %length, double %zero, double %product)
  ret void
}

; CHECK-LABEL: @flags_meet(
; CHECK-NEXT: %first = add nuw i32 %x, %y
; CHECK-NEXT: %third = fmul double
; CHECK-NEXT: @use(i32 %first, i32 %first, double %third, double %third)
define void @flags_meet(i32 %x, i32 %y, double %z) {
  %first = add nuw nsw i32 %x, %y
  %second = add nuw i32 %x, %y
  %third = fmul nnan double %z, %z
  %fourth = fmul double %z, %z
  call void (...) @use(i32 %first, i32 %second, double %third, double %fourth)
  ret void
}

; CHECK-LABEL: @calls_meet(
; CHECK: @use(i32 %promised, i32 %plain, i32 %plain)
define void @calls_meet(ptr %p) {
  %promised = call i32 @pure(ptr nonnull %p)
  %plain = call i32 @pure(ptr %p)
  %again = call i32 @pure(ptr %p)
  call void (...) @use(i32 %promised, i32 %plain, i32 %again)
  ret void
}

; CHECK-LABEL: @metadata_meets(
; CHECK-NEXT: %first = load i8, ptr %p, align 1{{$}}
; CHECK-NEXT: %is_large = icmp ugt i8 %first, 9
define void @metadata_meets(ptr %p) {
  %first = load i8, ptr %p, !range !{i8 0, i8 2}
  %second = load i8, ptr %p
  %is_large = icmp ugt i8 %second, 9
  call void (...) @use(i8 %first, i1 %is_large)
  ret void
}

; CHECK-LABEL: @poison_is_held_back(
; CHECK-NEXT: %both = select i1 %a, i1 %b, i1 false
; CHECK-NEXT: %frozen = freeze i32 %x
; CHECK-NEXT: @use(i1 %both, i32 %frozen, i32 %defined)
define void @poison_is_held_back(i1 %a, i1 %b, i32 %x, i32 noundef %defined) {
  %both = select i1 %a, i1 %b, i1 false
  %frozen = freeze i32 %x
  %needless = freeze i32 %defined
  call void (...) @use(i1 %both, i32 %frozen, i32 %needless)
  ret void
}

; A number may be made into a pointer to another object.
; CHECK-LABEL: @round_trip(
; CHECK: ret ptr %back
define ptr @round_trip(ptr %p) {
  %number = ptrtoint ptr %p to i64
  %back = inttoptr i64 %number to ptr
  ret ptr %back
}

; CHECK-LABEL: @left_alone(
; CHECK-NEXT: add i32 1, 2
define i32 @left_alone() noinline optnone {
  %sum = add i32 1, 2
  ret i32 %sum
}

; CHECK-LABEL: @option_of_reference(
; CHECK-NEXT: ret i1 false
define i1 @option_of_reference(ptr nonnull %p) {
  %address = ptrtoint ptr %p to i64
  %is_none = icmp eq i64 %address, 0
  ret i1 %is_none
}

; CHECK-LABEL: @low_half_of_address(
; CHECK-NEXT: ptrtoint
define i1 @low_half_of_address(ptr nonnull %p) {
  %address = ptrtoint ptr %p to i32
  %is_zero = icmp eq i32 %address, 0
  ret i1 %is_zero
}

; CHECK-LABEL: @negated_term(
; CHECK-NEXT: fsub double %a, %b
define double @negated_term(double %a, double %b) {
  %minus = fmul double %b, -1.0
  %sum = fadd double %a, %minus
  ret double %sum
}
