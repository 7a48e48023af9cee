; A loop that fills or copies an array becomes `memset` or `memcpy`.
; RUN: extant opt -passes=loop-idiom,instcombine %s | opt -S -passes=verify | FileCheck %s
; RUN: sed 's/@differing_bytes/@memset/' %s | extant opt -passes=loop-idiom | not grep 'call.*llvm.mem'

; CHECK-LABEL: @fills(
; CHECK: @llvm.memset{{.*}} %p, i8 -1, i64 400,
; CHECK-NOT: store
define void @fills(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %to = getelementptr i32, ptr %p, i64 %i
  store i32 -1, ptr %to
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, 100
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @copies(
; CHECK: @llvm.memcpy{{.*}} %p, {{.*}} %q, i64 400,
; CHECK-NOT: store
define void @copies(ptr noalias %p, ptr %q) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %to = getelementptr i32, ptr %p, i64 %i
  %from = getelementptr i32, ptr %q, i64 %i
  %x = load i32, ptr %from
  store i32 %x, ptr %to
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, 100
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @may_overlap(
; CHECK-NOT: call
; CHECK: store
define void @may_overlap(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %to = getelementptr i32, ptr %p, i64 %i
  %from = getelementptr i32, ptr %q, i64 %i
  %x = load i32, ptr %from
  store i32 %x, ptr %to
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @differing_bytes(
; CHECK-NOT: call
; CHECK: store
define void @differing_bytes(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %to = getelementptr i32, ptr %p, i64 %i
  store i32 1, ptr %to
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @gaps(
; CHECK-NOT: call
; CHECK: store
define void @gaps(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %to = getelementptr i32, ptr %p, i64 %i
  store i16 0, ptr %to
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @volatile(
; CHECK-NOT: call
; CHECK: store
define void @volatile(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %to = getelementptr i32, ptr %p, i64 %i
  store volatile i32 0, ptr %to
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @no_builtins(
; CHECK-NOT: call
; CHECK: store
define void @no_builtins(ptr %p, i64 %n) "no-builtins" {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %to = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %to
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}
