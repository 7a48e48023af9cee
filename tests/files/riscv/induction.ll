; With no scaled addressing, arrays are walked by pointers, and one of those ends the loop.
; TARGETS: riscv64
; RUN: %llc %s -o - | FileCheck %s

; CHECK: [[LOOP:.LBB0_[0-9]+]]:
; CHECK-NEXT: lh [[VALUE:a[0-9]]], 0([[FROM:a[0-9]]])
; CHECK-NEXT: addi [[FROM]], [[FROM]], 2
; CHECK-NEXT: sw [[VALUE]], 0([[TO:a[0-9]]])
; CHECK-NEXT: addi [[TO]], [[TO]], 4
; CHECK-NEXT: bne {{.*}}, [[LOOP]]
define void @widen(ptr %to, ptr %from, i64 %count) {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr i16, ptr %from, i64 %index
  %half = load i16, ptr %source
  %word = sext i16 %half to i32
  %destination = getelementptr i32, ptr %to, i64 %index
  store i32 %word, ptr %destination
  %next = add i64 %index, 1
  %more = icmp ne i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}
