; A stack object that only holds a copy of a constant goes, unless it is written or its address matters.
; RUN: extant opt -passes=sroa %s | opt -S -passes=verify | FileCheck %s

@table = constant [64 x i8] c"0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

; CHECK-LABEL: @read(
; CHECK-NEXT: getelementptr i8, ptr @table, i64 %i
define i8 @read(i64 %i) {
  %copy = alloca [64 x i8], align 1
  call void @llvm.lifetime.start.p0(ptr %copy)
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @table, i64 64, i1 false)
  %at = getelementptr i8, ptr %copy, i64 %i
  %byte = load i8, ptr %at
  ret i8 %byte
}

; CHECK-LABEL: @written(
; CHECK-NEXT: alloca
define i8 @written(i64 %i) {
  %copy = alloca [64 x i8], align 1
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @table, i64 64, i1 false)
  %at = getelementptr i8, ptr %copy, i64 %i
  store i8 0, ptr %at
  %byte = load i8, ptr %copy
  ret i8 %byte
}

; CHECK-LABEL: @compared(
; CHECK-NEXT: alloca
define i1 @compared(ptr %p) {
  %copy = alloca [64 x i8], align 1
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @table, i64 64, i1 false)
  %same = icmp eq ptr %copy, %p
  ret i1 %same
}

; CHECK-LABEL: @more_aligned(
; CHECK-NEXT: alloca
define i64 @more_aligned(i64 %i) {
  %copy = alloca [64 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @table, i64 64, i1 false)
  %at = getelementptr i64, ptr %copy, i64 %i
  %word = load i64, ptr %at, align 8
  ret i64 %word
}

; A vector wider than any integer can change its type on the way through memory.
; CHECK-LABEL: @wide(
; CHECK-NEXT: bitcast <4 x i64> %v to <32 x i8>
define <32 x i8> @wide(<4 x i64> %v) {
  %slot = alloca [32 x i8], align 32
  store <4 x i64> %v, ptr %slot
  %bytes = load <32 x i8>, ptr %slot
  ret <32 x i8> %bytes
}
