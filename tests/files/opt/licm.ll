; Invariant code leaves a loop, but no store, trap or fault is invented.
; RUN: extant opt -passes=licm %s | opt -S -passes=verify | FileCheck %s

declare void @may_stop() memory(none)

; CHECK-LABEL: @hoisted(
; CHECK: load i64
; CHECK-NEXT: udiv
; CHECK: loop:
define void @hoisted(ptr noalias %p, ptr %q, i64 %d, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %x = load i64, ptr %p
  %y = udiv i64 %x, %d
  store volatile i64 %y, ptr %q
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @may_alias(
; CHECK: loop:
; CHECK: load i64
define void @may_alias(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %x = load i64, ptr %p
  %at = getelementptr i64, ptr %q, i64 %i
  store i64 %x, ptr %at
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @after_call(
; CHECK: call void @may_stop()
; CHECK-NEXT: load i64
; CHECK-NEXT: udiv
define void @after_call(ptr noalias %p, ptr %q, i64 %d, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  call void @may_stop()
  %x = load i64, ptr %p
  %y = udiv i64 7, %d
  %z = add i64 %x, %y
  store volatile i64 %z, ptr %q
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @promoted(
; CHECK: load i64, ptr %p
; CHECK: loop:
; CHECK-NOT: ptr %p
; CHECK: br i1
; CHECK: store i64 %new, ptr %p
define void @promoted(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %old = load i64, ptr %p
  %new = add i64 %old, %i
  store i64 %new, ptr %p
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

; The memory may be read-only, or another thread's.
; CHECK-LABEL: @conditional_store(
; CHECK: hit:
; CHECK: store i64 %new, ptr %p
; CHECK: latch:
; CHECK-NOT: store
define void @conditional_store(ptr align 8 dereferenceable(8) %p, i64 %k, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %latch]
  %is_hit = icmp eq i64 %i, %k
  br i1 %is_hit, label %hit, label %latch
hit:
  %old = load i64, ptr %p
  %new = add i64 %old, 1
  store i64 %new, ptr %p
  br label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

; If the call unwinds, the caller sees the store.
; CHECK-LABEL: @seen_early(
; CHECK: store i64 %i, ptr %p
; CHECK-NEXT: call void @may_stop()
define void @seen_early(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  store i64 %i, ptr %p
  call void @may_stop()
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @read_elsewhere(
; CHECK: store i64 %i, ptr %p
; CHECK-NEXT: load i64, ptr %q
define i64 @read_elsewhere(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  store i64 %i, ptr %p
  %step = load i64, ptr %q
  %next = add i64 %i, %step
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret i64 %next
}

; CHECK-LABEL: @volatile(
; CHECK: loop:
; CHECK: load volatile
; CHECK-NEXT: store volatile
; CHECK: br i1
define void @volatile(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %x = load volatile i64, ptr %p
  store volatile i64 %x, ptr %p
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}
