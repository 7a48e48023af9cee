; A copy of a copy reads the original, and a short copy is a load and a store.
; RUN: extant opt -passes=memcpyopt %s | opt -S -passes=verify | FileCheck %s

; CHECK-LABEL: @original(
; CHECK: @llvm.memcpy{{.*}} %to, ptr {{.*}}%from, i64 64
define void @original(ptr noalias %to, ptr %from) {
  %temporary = alloca [64 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %temporary, ptr %from, i64 64, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %temporary, i64 64, i1 false)
  ret void
}

; CHECK-LABEL: @changed(
; CHECK: @llvm.memcpy{{.*}}(ptr %to, ptr %temporary, i64 64
define void @changed(ptr noalias %to, ptr %from) {
  %temporary = alloca [64 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %temporary, ptr %from, i64 64, i1 false)
  store i8 0, ptr %from
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %temporary, i64 64, i1 false)
  ret void
}

; CHECK-LABEL: @may_overlap(
; CHECK: @llvm.memcpy{{.*}}(ptr %to, ptr %temporary, i64 64
; CHECK-NEXT: @llvm.memmove{{.*}}(ptr %to, ptr %from, i64 64
define void @may_overlap(ptr %to, ptr %from) {
  %temporary = alloca [64 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %temporary, ptr %from, i64 64, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %temporary, i64 64, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 64, i1 false)
  ret void
}

; CHECK-LABEL: @short(
; CHECK-NEXT: %[[WORD:.*]] = load i32, ptr %from, align 1
; CHECK-NEXT: store i32 %[[WORD]], ptr %to, align 4
; CHECK-NEXT: @llvm.memcpy{{.*}} i64 4, i1 true)
define void @short(ptr %to, ptr %from) {
  call void @llvm.memmove.p0.p0.i64(ptr align 4 %to, ptr %from, i64 4, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 true)
  ret void
}
