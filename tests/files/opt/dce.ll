; What has no use goes, unless running it can be noticed.
; RUN: extant opt -passes=dce %s | opt -S -passes=verify | FileCheck %s

declare i32 @pure() memory(none) nounwind willreturn
declare i32 @may_not_return() memory(none) nounwind
declare i32 @may_unwind() memory(none) willreturn

; CHECK-LABEL: @f(
; CHECK-NEXT: entry:
; CHECK-NEXT: load volatile
; CHECK-NEXT: load atomic
; CHECK-NEXT: call i32 @may_not_return()
; CHECK-NEXT: call i32 @may_unwind()
; CHECK-NEXT: br label %loop
; CHECK: loop:
; CHECK-NEXT: br label %loop
define void @f(ptr %p) {
entry:
  %plain = load i32, ptr %p
  %volatile = load volatile i32, ptr %p
  %atomic = load atomic i32, ptr %p acquire, align 4
  %a = call i32 @pure()
  %b = call i32 @may_not_return()
  %c = call i32 @may_unwind()
  br label %loop
loop:
  %counter = phi i32 [%plain, %entry], [%next, %loop]
  %next = add i32 %counter, %a
  br label %loop
}
