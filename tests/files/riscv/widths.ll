; The choice of W or full-width instructions, and of lw or lwu, from facts and demand across the function.
; TARGETS: riscv64
; RUN: %llc %s -o - | FileCheck %s --implicit-check-not=sext.w --implicit-check-not=srli

; CHECK-LABEL: only_stored:
; CHECK: add {{a[0-9]}}, a0, a1
; CHECK: slli {{a[0-9]}}, {{a[0-9]}}, 3
; CHECK: sw
define void @only_stored(i32 %a, i32 %b, ptr %out) {
  %sum = add i32 %a, %b
  %scaled = shl i32 %sum, 3
  store i32 %scaled, ptr %out
  ret void
}

; CHECK-LABEL: returned:
; CHECK: addw a0, a0, a1
define signext i32 @returned(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  ret i32 %sum
}

; CHECK-LABEL: wide_producers:
; CHECK-DAG: mulw
; CHECK-DAG: subw
define signext i32 @wide_producers(i64 %a, i64 %b, i1 zeroext %c, ptr %out) {
  br i1 %c, label %multiply, label %subtract
multiply:
  %product = mul i64 %a, %b
  store i8 1, ptr %out
  br label %join
subtract:
  %difference = sub i64 %a, %b
  store i8 2, ptr %out
  br label %join
join:
  %either = phi i64 [ %product, %multiply ], [ %difference, %subtract ]
  %low = trunc i64 %either to i32
  ret i32 %low
}

; CHECK-LABEL: loads:
; CHECK-DAG: lwu {{a[0-9]}}, 0(a0)
; CHECK-DAG: lw {{a[0-9]}}, 0(a1)
define i64 @loads(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %unsigned = zext i32 %a to i64
  %signed = sext i32 %b to i64
  %sum = add i64 %unsigned, %signed
  ret i64 %sum
}

; The start is extended once, so that the loop need not extend what it compares.
; CHECK-LABEL: chase:
; CHECK: sext.w
; CHECK: .LBB
; CHECK: subw
define void @chase(i32 %start, i32 signext %limit, ptr %steps) {
entry:
  br label %loop
loop:
  %at = phi i32 [ %start, %entry ], [ %next, %loop ]
  %step = load volatile i32, ptr %steps
  %next = sub i32 %at, %step
  %more = icmp ugt i32 %at, %limit
  br i1 %more, label %loop, label %done
done:
  ret void
}
