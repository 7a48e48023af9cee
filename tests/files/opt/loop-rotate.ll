; A loop tests once before its first trip and then after each, unless its header must not be copied.
; RUN: extant opt -passes=loop-rotate %s | opt -S -passes=verify | FileCheck %s

declare void @work(i32)
declare void @barrier() convergent

; CHECK-LABEL: @rotated(
; CHECK: icmp slt i32 0, %n
; CHECK: call void @work(
; CHECK-NEXT: %next = add
; CHECK-NEXT: icmp slt i32 %next, %n
define i32 @rotated(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%next, %body]
  %goes_on = icmp slt i32 %i, %n
  br i1 %goes_on, label %body, label %end
body:
  call void @work(i32 %i)
  %next = add i32 %i, 1
  br label %head
end:
  ret i32 %i
}

; CHECK-LABEL: @convergent(
; CHECK: call void @barrier()
; CHECK-NOT: call void @barrier()
define i32 @convergent(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%next, %body]
  call void @barrier()
  %goes_on = icmp slt i32 %i, %n
  br i1 %goes_on, label %body, label %end
body:
  call void @work(i32 %i)
  %next = add i32 %i, 1
  br label %head
end:
  ret i32 %i
}
