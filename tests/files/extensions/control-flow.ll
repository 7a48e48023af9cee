; Facts cross phis and loops, and those of a branch hold only under it.
; TARGETS: aarch64
; RUN: %llc %s -o - | FileCheck %s
; RUN: %llc %s -stop-after=combine -o - | FileCheck %s --check-prefix=MIR

; MIR-LABEL: @under_a_branch
; MIR: G_BRCOND
; MIR-NOT: G_AND
; MIR: G_STORE
; MIR: G_AND
define i32 @under_a_branch(i32 %x, ptr %out) {
  %small = icmp ult i32 %x, 200
  br i1 %small, label %then, label %join
then:
  %needless = and i32 %x, 255
  store i32 %needless, ptr %out
  br label %join
join:
  %needed = and i32 %x, 255
  ret i32 %needed
}

; CHECK-LABEL: counter:
; CHECK: {{sxtw|sbfx}}
; CHECK: .LBB
; CHECK-NOT: {{sxtw|sbfx}}
; CHECK: ret
define void @counter(i32 %start, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %wide = sext i32 %i to i64
  store volatile i64 %wide, ptr %out
  %next = add nsw i32 %i, 3
  %again = icmp slt i32 %next, 100
  br i1 %again, label %loop, label %done
done:
  ret void
}

; The same sum may wrap here, so it must be extended each time round.
; CHECK-LABEL: wrapping_counter:
; CHECK: .LBB
; CHECK: {{sxtw|sbfx}}
define void @wrapping_counter(i32 %start, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %wide = sext i32 %i to i64
  store volatile i64 %wide, ptr %out
  %next = add i32 %i, 3
  %again = icmp ne i32 %next, 100
  br i1 %again, label %loop, label %done
done:
  ret void
}

; MIR-LABEL: @decided_branch
; MIR-NOT: CALL
; MIR: RETURN
define i32 @decided_branch(i8 %x) {
entry:
  %wide = zext i8 %x to i32
  %large = icmp ugt i32 %wide, 255
  br i1 %large, label %never, label %done
never:
  %other = call i32 @missing()
  br label %done
done:
  %r = phi i32 [ %wide, %entry ], [ %other, %never ]
  ret i32 %r
}

declare i32 @missing()
