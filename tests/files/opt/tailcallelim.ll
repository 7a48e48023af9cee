; A call is marked `tail` if no address in the frame can reach it.
; RUN: extant opt -passes=tailcallelim %s | opt -S -passes=verify | FileCheck %s

declare void @work(ptr)
declare void @borrows(ptr captures(none))

; CHECK-LABEL: @borrowed(
; CHECK: {{^}}  call void @borrows(
; CHECK-NEXT: {{^}}  tail call void @work(
; CHECK-NEXT: notail call void @work(
define void @borrowed(ptr %p) {
  %object = alloca i32
  call void @borrows(ptr %object)
  call void @work(ptr %p)
  notail call void @work(ptr %p)
  ret void
}

; CHECK-LABEL: @escaped(
; CHECK-NOT: tail
define void @escaped(ptr %p) {
  %object = alloca i32
  store ptr %object, ptr %p
  call void @work(ptr %p)
  ret void
}

; CHECK-LABEL: @by_value(
; CHECK-NOT: tail
define void @by_value(ptr byval(i64) %own) {
  call void @work(ptr %own)
  ret void
}
