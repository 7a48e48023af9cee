; A counter that is extended becomes wide, if it cannot wrap in the way that the extension would show.
; RUN: extant opt -passes=indvars,instcombine %s | opt -S -passes=verify | FileCheck %s

declare void @work(i64)

; CHECK-LABEL: @signed(
; CHECK: %[[I:.*]] = phi i64
; CHECK-NEXT: @work(i64 %[[I]])
define void @signed(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %wide = sext i32 %i to i64
  call void @work(i64 %wide)
  %next = add nsw i32 %i, 1
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @unsigned(
; CHECK: %[[I:.*]] = phi i64
; CHECK-NEXT: @work(i64 %[[I]])
define void @unsigned(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %wide = zext i32 %i to i64
  call void @work(i64 %wide)
  %next = add nuw i32 %i, 1
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @may_wrap(
; CHECK: phi i32
; CHECK-NEXT: zext i32
define void @may_wrap(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %wide = zext i32 %i to i64
  call void @work(i64 %wide)
  %next = add i32 %i, 1
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK-LABEL: @other_promise(
; CHECK: phi i32
; CHECK-NEXT: sext i32
define void @other_promise(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %wide = sext i32 %i to i64
  call void @work(i64 %wide)
  %next = add nuw i32 %i, 1
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %end
end:
  ret void
}
