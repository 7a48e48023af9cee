; Returns and short blocks run conditionally, in place of a branch, and the text says what the object does.
; TARGETS: armv7
; RUN: %llc %s -o %t.s && FileCheck %s < %t.s
; RUN: %as %t.s -o %t.text.o && %llc -filetype=obj %s -o %t.o
; RUN: diff <(llvm-objdump -d %t.text.o | tail -n +4) <(llvm-objdump -d %t.o | tail -n +4)

; CHECK-LABEL: early:
; CHECK: bx{{lt|le}} lr
; CHECK: str r0, [r1]
; CHECK: vstreq s0, [r2]
; CHECK: bx lr
define void @early(i32 %x, ptr %p, ptr %q, float %f) nounwind {
entry:
  %low = icmp slt i32 %x, 10
  br i1 %low, label %done, label %check
check:
  store i32 %x, ptr %p
  %hit = icmp eq i32 %x, 200
  br i1 %hit, label %note, label %done, !prof !0
note:
  store float %f, ptr %q
  br label %done
done:
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 1}
