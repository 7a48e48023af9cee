; `llvm.is.constant` and `llvm.objectsize` get the answer that is known, or else the safe one.
; RUN: extant opt -passes=lower-constant-intrinsics %s | opt -S -passes=verify | FileCheck %s

@array = global [10 x i8] zeroinitializer
@replaceable = weak global [10 x i8] zeroinitializer
declare void @use(...)

; CHECK-LABEL: @f(
; CHECK-NEXT: @use(i1 true, i1 false, i64 7, i64 -1, i64 -1, i64 0)
define void @f(i32 %x, ptr dereferenceable(4) %p) {
  %yes = call i1 @llvm.is.constant.i32(i32 3)
  %no = call i1 @llvm.is.constant.i32(i32 %x)
  %rest = call i64 @llvm.objectsize.i64.p0(ptr getelementptr (i8, ptr @array, i64 3), i1 false, i1 true, i1 false)
  %weak = call i64 @llvm.objectsize.i64.p0(ptr @replaceable, i1 false, i1 true, i1 false)
  %most = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 false)
  %least = call i64 @llvm.objectsize.i64.p0(ptr @replaceable, i1 true, i1 true, i1 false)
  call void (...) @use(i1 %yes, i1 %no, i64 %rest, i64 %weak, i64 %most, i64 %least)
  ret void
}
