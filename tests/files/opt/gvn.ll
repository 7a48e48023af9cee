; A load takes its value from an earlier access, unless something between may write its bytes.
; RUN: extant opt -passes=gvn %s | opt -S -passes=verify | FileCheck %s

declare void @use(...)
declare void @unknown()
declare void @reads(ptr) memory(read)

; CHECK-LABEL: @offsets(
; CHECK: @use(i32 1, i8 2, i32 %overlapped)
define void @offsets(ptr %p) {
  %second = getelementptr i8, ptr %p, i64 4
  %last = getelementptr i8, ptr %p, i64 7
  store i32 1, ptr %p
  store i32 2, ptr %second
  %whole = load i32, ptr %p
  %part = load i8, ptr %second
  store i8 3, ptr %last
  %overlapped = load i32, ptr %second
  call void (...) @use(i32 %whole, i8 %part, i32 %overlapped)
  ret void
}

; CHECK-LABEL: @objects(
; CHECK: @use(i32 1, i32 2, i32 %c, i32 %d)
define void @objects(ptr noalias %own, ptr %p, ptr %q) {
  %private = alloca i32
  %escaped = alloca i32
  call void (...) @use(ptr %escaped)
  store i32 1, ptr %own
  store i32 2, ptr %private
  store i32 4, ptr %escaped
  call void @unknown()
  store i32 3, ptr %p
  store i32 5, ptr %q
  %a = load i32, ptr %own
  %b = load i32, ptr %private
  %c = load i32, ptr %p
  %d = load i32, ptr %escaped
  call void (...) @use(i32 %a, i32 %b, i32 %c, i32 %d)
  ret void
}

; CHECK-LABEL: @types(
; CHECK: @use(i32 1, i32 %b)
define void @types(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store i16 2, ptr %q, !tbaa !5
  call void @reads(ptr %p)
  %a = load i32, ptr %p, !tbaa !3
  store i8 3, ptr %q, !tbaa !6
  %b = load i32, ptr %p, !tbaa !3
  call void (...) @use(i32 %a, i32 %b)
  ret void
}

; A store of what is there already goes, unless it gives the memory its type back.
; CHECK-LABEL: @stored_again(
; CHECK-NEXT: store i32 1
; CHECK-NEXT: store i16 2
; CHECK-NEXT: store i32 1
; CHECK-NEXT: ret void
define void @stored_again(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store i16 2, ptr %q, !tbaa !5
  store i32 1, ptr %p, !tbaa !3
  store i32 1, ptr %p, !tbaa !3
  ret void
}

; CHECK-LABEL: @beside_poison(
; CHECK: %[[FROZEN:.*]] = freeze <2 x i32> %vector
; CHECK-NEXT: bitcast <2 x i32> %[[FROZEN]] to i64
define i32 @beside_poison(ptr %p, <2 x i32> %vector) {
  store <2 x i32> %vector, ptr %p
  %lane = load i32, ptr %p
  ret i32 %lane
}

; CHECK-LABEL: @ordered(
; CHECK: @use(i32 %again, i32 %after)
define void @ordered(ptr %p, ptr noalias %flag) {
  store i32 1, ptr %p
  %again = load volatile i32, ptr %p
  store i32 2, ptr %p
  load atomic i32, ptr %flag acquire, align 4
  %after = load i32, ptr %p
  call void (...) @use(i32 %again, i32 %after)
  ret void
}

; The load moves to the edge that has no value for it.
; CHECK-LABEL: @one_edge(
; CHECK: other:
; CHECK-NEXT: call void @unknown()
; CHECK-NEXT: load i32, ptr %p
; CHECK: phi i32
; CHECK-NOT: load
define i32 @one_edge(ptr %p, i1 %test) {
  br i1 %test, label %stores, label %other
stores:
  store i32 1, ptr %p
  br label %join
other:
  call void @unknown()
  br label %join
join:
  %result = load i32, ptr %p
  ret i32 %result
}

; It might fault there, if the call is what keeps it from running.
; CHECK-LABEL: @not_sure_to_run(
; CHECK: call void @reads(
; CHECK-NEXT: %result = load i32, ptr %p
define i32 @not_sure_to_run(ptr %p, i1 %test) {
  br i1 %test, label %stores, label %other
stores:
  store i32 1, ptr %p
  br label %join
other:
  call void @unknown()
  br label %join
join:
  call void @reads(ptr %p)
  %result = load i32, ptr %p
  ret i32 %result
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!2, !2, i64 0}
!4 = !{!"short", !1, i64 0}
!5 = !{!4, !4, i64 0}
!6 = !{!1, !1, i64 0}
