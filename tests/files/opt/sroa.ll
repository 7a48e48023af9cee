; Stack objects become values, unless something needs their bytes to be in memory.
; RUN: extant opt -passes=sroa,instcombine %s | opt -S -passes=verify | FileCheck %s

declare void @escape(ptr)
declare i32 @setjmp(ptr) returns_twice

; CHECK-LABEL: @through_copy(
; CHECK-NOT: load
; CHECK: ret i16 %b
define i16 @through_copy(i32 %a, i16 %b) {
  %first = alloca {i32, i16, [40 x i8]}
  %second = alloca [48 x i8]
  call void @llvm.memset.p0.i64(ptr %first, i8 0, i64 48, i1 false)
  store i32 %a, ptr %first
  %field = getelementptr i8, ptr %first, i64 4
  store i16 %b, ptr %field
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %first, i64 48, i1 false)
  %copied = getelementptr i8, ptr %second, i64 4
  %result = load i16, ptr %copied
  ret i16 %result
}

; The bytes are 01 01 07 01.
; CHECK-LABEL: @mixed_slices(
; CHECK-NEXT: ret i32 17236225
define i32 @mixed_slices() {
  %object = alloca i64
  call void @llvm.memset.p0.i64(ptr %object, i8 1, i64 8, i1 false)
  %byte = getelementptr i8, ptr %object, i64 2
  store i8 7, ptr %byte
  %result = load i32, ptr %object
  ret i32 %result
}

; CHECK-LABEL: @aggregate(
; CHECK-NEXT: %[[MEMBER:.*]] = extractvalue { ptr, i64 } %pair, 1
; CHECK-NEXT: ret i64 %[[MEMBER]]
define i64 @aggregate({ptr, i64} %pair) {
  %object = alloca {ptr, i64}
  store {ptr, i64} %pair, ptr %object
  %field = getelementptr {ptr, i64}, ptr %object, i32 0, i32 1
  %result = load i64, ptr %field
  ret i64 %result
}

; A copy keeps the bits that the slot's type lacks.
; CHECK-LABEL: @all_bits(
; CHECK-NEXT: %[[BYTE:.*]] = load i8, ptr %from
; CHECK-NEXT: store i8 %[[BYTE]], ptr %to
define i1 @all_bits(ptr %to, ptr %from) {
  %object = alloca i1
  call void @llvm.memcpy.p0.p0.i64(ptr %object, ptr %from, i64 1, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %object, i64 1, i1 false)
  %result = load i1, ptr %object
  ret i1 %result
}

; CHECK-LABEL: @stays(
; CHECK-DAG: %escapes = alloca
; CHECK-DAG: %volatile = alloca
; CHECK-DAG: %indexed = alloca
; CHECK: call void @llvm.memset{{.*}}%volatile, i8 0, i64 16, i1 true)
define i8 @stays(i64 %index) {
  %escapes = alloca [16 x i8]
  %volatile = alloca [16 x i8]
  %indexed = alloca [16 x i8]
  call void @escape(ptr %escapes)
  call void @llvm.memset.p0.i64(ptr %volatile, i8 0, i64 16, i1 true)
  store i128 5, ptr %indexed
  %element = getelementptr i8, ptr %indexed, i64 %index
  %result = load i8, ptr %element
  ret i8 %result
}

; CHECK-LABEL: @returns_twice(
; CHECK: %result = load i32, ptr %object
define i32 @returns_twice(ptr %buffer) {
  %object = alloca i32
  store i32 1, ptr %object
  call i32 @setjmp(ptr %buffer)
  %result = load i32, ptr %object
  store i32 2, ptr %object
  call void @escape(ptr %buffer)
  ret i32 %result
}
