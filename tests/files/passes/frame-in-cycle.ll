; A cycle with two entries is no loop, but a slot must still last from one visit to the next.
; TARGETS: aarch64
; RUN: %llc %s -o - | FileCheck %s

; CHECK-LABEL: counts_rare_visits:
; CHECK-NOT: {{cbz|cbnz|tbz|tbnz}}
; CHECK: sub sp, sp
define void @counts_rare_visits(i1 %starts_late, ptr %events) nounwind {
entry:
  %count = alloca i32
  br i1 %starts_late, label %second, label %first
first:
  %more = load volatile i1, ptr %events
  br i1 %more, label %second, label %end
second:
  %is_rare = load volatile i1, ptr %events
  br i1 %is_rare, label %rare, label %first, !prof !0
rare:
  %old = load volatile i32, ptr %count
  %new = add i32 %old, 1
  store volatile i32 %new, ptr %count
  br label %first
end:
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 2000}
