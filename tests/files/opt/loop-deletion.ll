; A loop that does nothing goes, if it is sure to end.
; RUN: extant opt -passes=loop-deletion,instcombine %s | opt -S -passes=verify | FileCheck %s

declare void @work(ptr)

; CHECK-LABEL: @last_value(
; CHECK-NEXT: entry:
; CHECK-NEXT: ret i8 -1
define i8 @last_value() {
entry:
  br label %loop
loop:
  %i = phi i8 [0, %entry], [%next, %loop]
  %next = add i8 %i, 1
  %again = icmp ne i8 %next, 0
  br i1 %again, label %loop, label %end
end:
  ret i8 %i
}

; It makes one trip even if it starts past its bound.
; CHECK-LABEL: @one_trip(
; CHECK-NEXT: entry:
; CHECK-NEXT: ret i8 10
define i8 @one_trip() {
entry:
  br label %loop
loop:
  %i = phi i8 [9, %entry], [%next, %loop]
  %next = add i8 %i, 1
  %again = icmp slt i8 %next, 3
  br i1 %again, label %loop, label %end
end:
  ret i8 %next
}

; CHECK-LABEL: @may_not_end(
; CHECK: loop:
define void @may_not_end(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %next = add i64 %i, 2
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @must_end(
; CHECK-NEXT: entry:
; CHECK-NEXT: ret void
define void @must_end(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %next = add i64 %i, 2
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %end, !llvm.loop !0
end:
  ret void
}

; CHECK-LABEL: @acts(
; CHECK: loop:
define void @acts(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  load volatile i8, ptr %p
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

; Without its second start, the object would be dead at the call.
; CHECK-LABEL: @starts_lifetime(
; CHECK: @llvm.lifetime.end
; CHECK: @llvm.lifetime.start
; CHECK: @work(
define void @starts_lifetime(i64 %n) {
entry:
  %object = alloca i32
  call void @llvm.lifetime.start.p0(ptr %object)
  call void @work(ptr %object)
  call void @llvm.lifetime.end.p0(ptr %object)
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  call void @llvm.lifetime.start.p0(ptr %object)
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %end
end:
  call void @work(ptr %object)
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
