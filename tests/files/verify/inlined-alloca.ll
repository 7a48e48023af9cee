; Each call has an alloca of its own, and after inlining they share one. Neither can be seen before its lifetime starts.
; RUN: extant opt -passes=inline --verify-each -disable-output %s 2>&1 | FileCheck %s
; CHECK: @twice: holds to the bound

declare i1 @again()
declare void @take(ptr)

define internal void @lend() {
  %slot = alloca i8
  call i1 @again()
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @take(ptr %slot)
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret void
}

define void @twice() {
  br label %loop
loop:
  call void @lend()
  %goes_on = call i1 @again()
  br i1 %goes_on, label %loop, label %done
done:
  ret void
}
