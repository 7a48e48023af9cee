; A switch that chooses constants becomes a table or arithmetic, behind a check of its bounds.
; RUN: extant opt -passes=switch-to-lookup %s | opt -S -passes=verify | FileCheck %s

; CHECK: @[[TABLE:.*]] = private unnamed_addr constant [4 x i32] [i32 7, i32 3, i32 -1, i32 9]

; CHECK-LABEL: @table(
; CHECK: %[[INDEX:.*]] = add i8 %x, -1
; CHECK-NEXT: icmp ult i8 %[[INDEX]], 4
; CHECK: getelementptr {{.*}} @[[TABLE]]
define i32 @table(i8 %x) {
entry:
  switch i8 %x, label %end [i8 1, label %a  i8 2, label %b  i8 4, label %c]
a:
  br label %end
b:
  br label %end
c:
  br label %end
end:
  %result = phi i32 [7, %a], [3, %b], [9, %c], [-1, %entry]
  ret i32 %result
}

; CHECK-LABEL: @line(
; CHECK: %[[PRODUCT:.*]] = mul i32 %{{.*}}, 10
; CHECK-NEXT: add i32 %[[PRODUCT]], 10
define i32 @line(i8 %x) {
entry:
  switch i8 %x, label %end [i8 1, label %a  i8 2, label %b  i8 3, label %c]
a:
  br label %end
b:
  br label %end
c:
  br label %end
end:
  %result = phi i32 [10, %a], [20, %b], [30, %c], [-1, %entry]
  ret i32 %result
}

; CHECK-LABEL: @sparse(
; CHECK: switch i8
define i32 @sparse(i8 %x) {
entry:
  switch i8 %x, label %end [i8 1, label %a  i8 50, label %b  i8 100, label %c]
a:
  br label %end
b:
  br label %end
c:
  br label %end
end:
  %result = phi i32 [7, %a], [3, %b], [9, %c], [-1, %entry]
  ret i32 %result
}

; CHECK-LABEL: @forbidden(
; CHECK: switch i8
define i32 @forbidden(i8 %x) "no-jump-tables"="true" {
entry:
  switch i8 %x, label %end [i8 1, label %a  i8 2, label %b  i8 3, label %c]
a:
  br label %end
b:
  br label %end
c:
  br label %end
end:
  %result = phi i32 [7, %a], [3, %b], [9, %c], [-1, %entry]
  ret i32 %result
}
