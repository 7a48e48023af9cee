; A short loop with a constant number of trips is unrolled in full.
; RUN: extant opt -passes=loop-unroll-full,instcombine,instcombine %s | opt -S -passes=verify | FileCheck %s

declare void @work(i8)

; CHECK-LABEL: @wraps(
; CHECK: @work(i8 0)
; CHECK-NEXT: @work(i8 100)
; CHECK-NEXT: @work(i8 -56)
; CHECK-NEXT: ret void
define void @wraps() {
entry:
  br label %loop
loop:
  %i = phi i8 [0, %entry], [%next, %loop]
  call void @work(i8 %i)
  %next = add i8 %i, 100
  %again = icmp ne i8 %next, 44
  br i1 %again, label %loop, label %end
end:
  ret void
}

; It makes 256 trips, and not none.
; CHECK-LABEL: @long(
; CHECK: phi i8
define void @long() {
entry:
  br label %loop
loop:
  %i = phi i8 [0, %entry], [%next, %loop]
  call void @work(i8 %i)
  %next = add i8 %i, 1
  %again = icmp ne i8 %next, 0
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @forbidden(
; CHECK: phi i8
define void @forbidden() {
entry:
  br label %loop
loop:
  %i = phi i8 [0, %entry], [%next, %loop]
  call void @work(i8 %i)
  %next = add i8 %i, 1
  %again = icmp ne i8 %next, 2
  br i1 %again, label %loop, label %end, !llvm.loop !0
end:
  ret void
}

; A scope ends with its trip: the second trip's store may write what the first has loaded, and the third loads again.
; CHECK-LABEL: @scopes(
; CHECK: load i8, ptr %p
; CHECK: load i8, ptr %p
define i8 @scopes(ptr %p, ptr %other, ptr %q) {
entry:
  br label %loop
loop:
  %i = phi i8 [0, %entry], [%next, %loop]
  %is_second = icmp eq i8 %i, 1
  %from = select i1 %is_second, ptr %other, ptr %p
  %to = select i1 %is_second, ptr %q, ptr %other
  call void @llvm.experimental.noalias.scope.decl(metadata !4)
  %value = load i8, ptr %from, !noalias !4
  %more = add i8 %value, 1
  store i8 %more, ptr %to, !alias.scope !4
  %next = add i8 %i, 1
  %again = icmp ne i8 %next, 3
  br i1 %again, label %loop, label %end
end:
  ret i8 %value
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = distinct !{!2}
!3 = distinct !{!3, !2}
!4 = !{!3}
