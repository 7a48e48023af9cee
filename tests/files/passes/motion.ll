; Selected code moves to where it runs least often, and is computed once.
; TARGETS: aarch64
; RUN: %llc %s -o - | FileCheck %s

declare void @report(i64)

; CHECK-LABEL: hoisted:
; CHECK: movk
; CHECK: [[LOOP:.LBB[0-9_]+]]:
; CHECK-NOT: mov
; CHECK: b.{{.*}} [[LOOP]]
define i32 @hoisted(i32 %x, i32 %limit) {
entry:
  br label %loop
loop:
  %v = phi i32 [%x, %entry], [%next, %loop]
  %next = mul i32 %v, 305419897
  %more = icmp ult i32 %next, %limit
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; CHECK-LABEL: sunk:
; CHECK: cb{{n?}}z
; CHECK: mul
define void @sunk(i64 %a, i64 %b, i64 %fault) {
  %product = mul i64 %a, %b
  %failed = icmp ne i64 %fault, 0
  br i1 %failed, label %rare, label %done
rare:
  tail call void @report(i64 %product)
  ret void
done:
  ret void
}

; CHECK-LABEL: shared:
; CHECK: cmp
; CHECK-NOT: cmp
; CHECK: ret
define i64 @shared(i64 %a, i64 %b, i64 %c, i64 %d) {
  %less = icmp slt i64 %a, %b
  %x = select i1 %less, i64 %c, i64 %d
  %y = select i1 %less, i64 %d, i64 %a
  %r = mul i64 %x, %y
  ret i64 %r
}
