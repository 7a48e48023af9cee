; A store goes if nothing can see it.
; RUN: extant opt -passes=dse %s | opt -S -passes=verify | FileCheck %s

declare void @escape(ptr)
declare void @may_unwind() memory(none)

; CHECK-LABEL: @overwritten(
; CHECK-NEXT: store i32 2
; CHECK-NEXT: store i16 3
define void @overwritten(ptr %p) {
  store i16 1, ptr %p
  store i32 2, ptr %p
  store i16 3, ptr %p
  ret void
}

; CHECK-LABEL: @seen(
; CHECK-COUNT-5: store
define i32 @seen(ptr %p, ptr %q) {
  store volatile i32 0, ptr %p
  store i32 1, ptr %p
  %read = load i32, ptr %q
  store i32 2, ptr %p
  call void @may_unwind()
  store i32 3, ptr %p
  fence release
  store i32 4, ptr %p
  ret i32 %read
}

; CHECK-LABEL: @out_of_scope(
; CHECK: store i32 1
; CHECK-NEXT: call void @escape(
; CHECK-NEXT: ret void
define void @out_of_scope() {
  %object = alloca [8 x i32]
  store i32 1, ptr %object
  call void @escape(ptr %object)
  call void @llvm.memset.p0.i64(ptr %object, i8 0, i64 32, i1 false)
  ret void
}

; The same instruction stores elsewhere on the next trip.
; CHECK-LABEL: @next_trip(
; CHECK-DAG: store i8 1
; CHECK-DAG: store i8 2
define void @next_trip(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %body]
  %at = getelementptr i8, ptr %p, i64 %i
  %goes_on = icmp ne i64 %i, %n
  br i1 %goes_on, label %body, label %end
body:
  store i8 1, ptr %at
  %next = add i64 %i, 1
  br label %loop
end:
  store i8 2, ptr %at
  ret void
}
