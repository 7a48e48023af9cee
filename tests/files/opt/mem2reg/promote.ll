; RUN: extant opt -passes=mem2reg,verify -S %s | FileCheck %s

declare void @take(ptr)
declare i32 @setjmp(ptr) returns_twice
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

; A phi has an input for each edge, even a repeated or an unreachable one.
; CHECK-LABEL: @edges(
; CHECK-NOT: alloca
; CHECK: join:
; CHECK-NEXT: %v.0 = phi i32 [ 1, %entry ], [ 1, %entry ], [ %x, %other ], [ poison, %dead ]
; CHECK-NEXT: ret i32 %v.0
define i32 @edges(i32 %x) {
entry:
  %v = alloca i32
  %never_read = alloca i32
  store i32 1, ptr %v
  switch i32 %x, label %other [ i32 0, label %join
                                i32 1, label %join ]
other:
  store i32 %x, ptr %v
  store i32 %x, ptr %never_read
  br label %join
dead:
  %lost = load i32, ptr %v
  store i32 %lost, ptr %v
  br label %join
join:
  %result = load i32, ptr %v
  ret i32 %result
}

; A value is carried around a loop, but not across the start of a lifetime, and not if it stays the same.
; CHECK-LABEL: @loop(
; CHECK: loop:
; CHECK-NEXT: %count.0 = phi i32 [ 0, %entry ], [ %next, %loop ]
; CHECK-NEXT: %next = add i32 %count.0, %step
; CHECK-NEXT: br i1
; CHECK: ret i32 undef
define i32 @loop(i32 %step, i1 %again) {
entry:
  %count = alloca i32
  %same = alloca i32
  %scoped = alloca i32
  store i32 0, ptr %count
  store i32 %step, ptr %same
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %scoped)
  %fresh = load i32, ptr %scoped
  %old = load i32, ptr %count
  %by = load i32, ptr %same
  %next = add i32 %old, %by
  store i32 %by, ptr %same
  store i32 %next, ptr %count
  store i32 %next, ptr %scoped
  call void @llvm.lifetime.end.p0(ptr %scoped)
  br i1 %again, label %loop, label %done
done:
  ret i32 %fresh
}

; CHECK-LABEL: @through_a_pointer(
; CHECK-NEXT: ret double %x
define double @through_a_pointer(double %x) {
  %v = alloca double
  %p = alloca ptr
  store ptr %v, ptr %p
  %address = load ptr, ptr %p
  store double %x, ptr %address
  %result = load double, ptr %v
  ret double %result
}

; CHECK-LABEL: @kept(
; CHECK-COUNT-4: alloca
define i32 @kept(i32 %n) {
  %escapes = alloca i32
  %volatile = alloca i32
  %punned = alloca i32
  %array = alloca i32, i32 %n
  call void @take(ptr %escapes)
  store volatile i32 0, ptr %volatile
  store i8 0, ptr %punned
  %first = load i32, ptr %array
  ret i32 %first
}

; CHECK-LABEL: @returns_twice(
; CHECK-NEXT: %v = alloca i32
define i32 @returns_twice(ptr %buffer) {
  %v = alloca i32
  store i32 0, ptr %v
  call i32 @setjmp(ptr %buffer)
  %seen = load i32, ptr %v
  store i32 1, ptr %v
  call void @take(ptr %buffer)
  ret i32 %seen
}
