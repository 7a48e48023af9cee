; Arrays are walked by pointers, and neighbouring accesses are joined unless something may come between.
; TARGETS: aarch64
; RUN: %llc %s -o - | FileCheck %s

; CHECK-LABEL: walk:
; CHECK: ldr {{w[0-9]+}}, [{{x[0-9]+}}], #12
; CHECK: sub [[LEFT:x[0-9]+]], [[LEFT]], #1
; CHECK-NOT: cmp
; CHECK: cbnz [[LEFT]]
define i32 @walk(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%more, %loop]
  %at = getelementptr [3 x i32], ptr %p, i64 %i
  %v = load i32, ptr %at
  %more = add i32 %sum, %v
  %next = add i64 %i, 1
  %end = icmp eq i64 %next, %n
  br i1 %end, label %done, label %loop
done:
  ret i32 %more
}

; CHECK-LABEL: paired:
; CHECK: ldp
; CHECK-NEXT: stp
define void @paired(ptr %from, ptr %to) {
  %from8 = getelementptr i8, ptr %from, i64 8
  %to8 = getelementptr i8, ptr %to, i64 8
  %a = load i64, ptr %from
  %b = load i64, ptr %from8
  store i64 %b, ptr %to
  store i64 %a, ptr %to8
  ret void
}

; CHECK-LABEL: may_overlap:
; CHECK-NOT: {{ldp|stp}}
; CHECK: ret
define void @may_overlap(ptr %from, ptr %to) {
  %from8 = getelementptr i8, ptr %from, i64 8
  %to8 = getelementptr i8, ptr %to, i64 8
  %a = load i64, ptr %from
  store i64 %a, ptr %to
  %b = load i64, ptr %from8
  store i64 %b, ptr %to8
  ret void
}
