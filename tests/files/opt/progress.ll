; A function's `mustprogress` says nothing of its callees, whether or not they are inlined.
; RUN: extant opt -O2 %s | opt -S -passes=verify | FileCheck %s
; RUN: sed 's/alwaysinline/noinline/' %s | extant opt -O2 | FileCheck %s

define internal void @waits(i1 %forever) alwaysinline {
entry:
  br label %loop
loop:
  br i1 %forever, label %loop, label %end
end:
  ret void
}

define void @may_wait(i1 %forever) mustprogress noinline {
  call void @waits(i1 %forever)
  ret void
}

define void @searches(ptr %p) mustprogress noinline {
entry:
  br label %loop
loop:
  %node = phi ptr [%p, %entry], [%next, %loop]
  %next = load ptr, ptr %node
  %goes_on = icmp ne ptr %next, null
  br i1 %goes_on, label %loop, label %end, !llvm.loop !0
end:
  ret void
}

; CHECK-LABEL: define void @may_wait(
; CHECK: {{br i1 %forever|call void @waits}}
; CHECK-LABEL: define void @caller(
; CHECK-NEXT: call void @may_wait(
; CHECK-NEXT: ret void
define void @caller(i1 %forever, ptr %p) {
  call void @may_wait(i1 %forever)
  call void @searches(ptr %p)
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
