; What is `alwaysinline` is inlined at every level, and its caller takes on its protection.
; RUN: extant opt -passes=always-inline %s | opt -S -passes=verify | FileCheck %s
; RUN: extant llc --optimize -O0 %s -o - | not grep -w offered

declare void @work(ptr)

define available_externally void @offered(i64 %size) alwaysinline sspstrong {
  %buffer = alloca i8, i64 %size
  call void @work(ptr %buffer)
  ret void
}

define void @plain() { ret void }
define weak void @weak() alwaysinline { ret void }

; CHECK: define void @caller(i64 %size) #[[CALLER:[0-9]+]]
; CHECK: %[[SAVED:.*]] = call ptr @llvm.stacksave
; CHECK: alloca i8, i64 %size
; CHECK-NEXT: call void @work(
; CHECK: call void @llvm.stackrestore.p0(ptr %[[SAVED]])
; CHECK: call void @plain()
; CHECK-NEXT: call void @weak()
; CHECK: attributes #[[CALLER]] = { noinline optnone sspstrong }
define void @caller(i64 %size) noinline optnone {
  call void @offered(i64 %size)
  call void @plain()
  call void @weak()
  ret void
}
