; What a branch shows holds where its edge dominates, and nowhere else.
; RUN: extant opt -passes=correlated-propagation %s | opt -S -passes=verify | FileCheck %s

declare void @use(...)
@object = global i32 0

; CHECK-LABEL: @bounds(
; CHECK: @use(i1 true, i1 true, i32 %i)
; CHECK: @use(i1 %again)
define void @bounds(i32 %i, i32 %n) {
  %is_inside = icmp ult i32 %i, %n
  br i1 %is_inside, label %inside, label %end
inside:
  %next = add i32 %i, 1
  %fits = icmp ule i32 %next, %n
  %has_any = icmp ne i32 %n, 0
  %remainder = urem i32 %i, %n
  call void (...) @use(i1 %fits, i1 %has_any, i32 %remainder)
  br label %end
end:
  %again = icmp ugt i32 %n, %i
  call void (...) @use(i1 %again)
  ret void
}

; Equal pointers may belong to different objects, and equal floats may be different zeros.
; CHECK-LABEL: @equal(
; CHECK: @use(i32 7, ptr %p, double %real)
define void @equal(i32 %x, ptr %p, double %real) {
  %a = icmp eq i32 %x, 7
  %b = icmp eq ptr %p, @object
  %c = fcmp oeq double %real, 0.0
  %ab = and i1 %a, %b
  %all = and i1 %ab, %c
  br i1 %all, label %then, label %end
then:
  call void (...) @use(i32 %x, ptr %p, double %real)
  br label %end
end:
  ret void
}

; CHECK-LABEL: @may_wrap(
; CHECK: @use(i1 true, i1 %may_be_more)
define void @may_wrap(i8 %x) {
  %promised = add nsw i8 %x, 1
  %is_more = icmp sgt i8 %promised, %x
  %free = add i8 %x, 2
  %may_be_more = icmp sgt i8 %free, %x
  call void (...) @use(i1 %is_more, i1 %may_be_more)
  ret void
}

; CHECK-LABEL: @frozen(
; CHECK: @use(i32 %x)
define void @frozen(i32 %x) {
  %test = icmp eq i32 %x, 7
  %frozen = freeze i1 %test
  br i1 %frozen, label %then, label %end
then:
  call void (...) @use(i32 %x)
  br label %end
end:
  ret void
}

; CHECK-LABEL: @counters(
; CHECK: @use(i1 true, i1 %may_wrap)
define void @counters(ptr %p) {
entry:
  br label %loop
loop:
  %promised = phi i8 [0, %entry], [%promised.next, %loop]
  %free = phi i8 [0, %entry], [%free.next, %loop]
  %cannot_wrap = icmp sgt i8 %promised, -1
  %may_wrap = icmp sgt i8 %free, -1
  call void (...) @use(i1 %cannot_wrap, i1 %may_wrap)
  %promised.next = add nsw i8 %promised, 1
  %free.next = add i8 %free, 3
  %again = load volatile i1, ptr %p
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @dead_edge(
; CHECK-NEXT: entry:
; CHECK-NEXT: ret i32 2
define i32 @dead_edge(i32 %x) {
entry:
  %low = and i32 %x, 3
  switch i32 %low, label %end [i32 4, label %never]
never:
  call void (...) @use()
  br label %end
end:
  %result = phi i32 [1, %never], [2, %entry]
  ret i32 %result
}
