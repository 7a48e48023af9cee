; `llvm.expect` becomes the weights of the branch that tests its result.
; RUN: extant opt -passes=lower-expect %s | opt -S -passes=verify | FileCheck %s

declare void @work()

; CHECK-LABEL: @unlikely(
; CHECK: br i1 {{.*}} !prof ![[UNLIKELY:[0-9]+]]
define void @unlikely(i64 %x) {
  %hinted = call i64 @llvm.expect.i64(i64 %x, i64 0)
  %test = icmp ne i64 %hinted, 0
  br i1 %test, label %rare, label %end
rare:
  call void @work()
  br label %end
end:
  ret void
}

; CHECK-LABEL: @measured(
; CHECK: br i1 {{.*}} !prof ![[MEASURED:[0-9]+]]
define void @measured(i1 %x) {
  %hinted = call i1 @llvm.expect.i1(i1 %x, i1 false)
  br i1 %hinted, label %rare, label %end, !prof !{!"branch_weights", i32 7, i32 3}
rare:
  call void @work()
  br label %end
end:
  ret void
}

; CHECK: ![[UNLIKELY]] = !{!"branch_weights", i32 1, i32 2000}
; CHECK: ![[MEASURED]] = !{!"branch_weights", i32 7, i32 3}
