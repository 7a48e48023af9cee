; What translation makes of symbols, addresses, attributes, branches and short copies.
; TARGETS: aarch64
; RUN: %llc %s -relocation-model=static -stop-after=translate -o - | FileCheck %s
; RUN: %llc %s -relocation-model=pic -stop-after=translate -o - | FileCheck %s --check-prefix=SHARED

@shared = external global [4 x i32]
@own = dso_local global [4 x i32] zeroinitializer, align 16
@absent = extern_weak dso_local global i32
@mine = dso_local thread_local global i32 0
@theirs = external thread_local global i32

; CHECK-LABEL: function @symbols
; CHECK-NEXT: symbol @own direct align 16 size 16
; CHECK-NEXT: symbol @shared align 4
; CHECK-NEXT: symbol @absent align 4
; CHECK-NEXT: symbol @mine direct local_exec
; CHECK-NEXT: symbol @theirs initial_exec
; CHECK: CALL @sink, {{.*}} i64 @own+8{$x0}
; SHARED: symbol @mine direct local_dynamic
; SHARED: symbol @theirs general_dynamic
define void @symbols() {
  call void (...) @sink(ptr getelementptr (i32, ptr @own, i32 2), ptr @shared, ptr @absent, ptr @mine, ptr @theirs)
  ret void
}

; The constant parts are added together, and last.
; CHECK-LABEL: function @address
; CHECK: [[SCALED:%[0-9]+]]:i64 = G_SHL nsw {{%[0-9]+}}, i64 2
; CHECK-NEXT: [[SUM:%[0-9]+]]:i64 = G_ADD %0, [[SCALED]]
; CHECK-NEXT: G_ADD [[SUM]], i64 42
; CHECK-NEXT: RETURN
define ptr @address(ptr %base, i32 %index) {
  %p = getelementptr inbounds { i32, [8 x { i16, i16 }] }, ptr %base, i32 1, i32 1, i32 %index, i32 1
  ret ptr %p
}

; CHECK-LABEL: function @only_llvm_calls
; CHECK: G_ASSERT_ZEXT nuw %0, #8
; CHECK: G_ASSERT_SEXT %1, #8
define fastcc i8 @only_llvm_calls(i8 zeroext %x, i32 noundef range(i32 -4, 100) %y) {
  ret i8 %x
}

; CHECK-LABEL: function @gcc_may_call
; CHECK-NOT: G_ASSERT
; CHECK: G_SEXT
; CHECK-NEXT: RETURN
define signext i8 @gcc_may_call(i8 zeroext %x) {
  ret i8 %x
}

; Three quarters of two thirds is the half that the profile gives.
; CHECK-LABEL: function @both
; CHECK: [[X:%[0-9]+]]:i1 = G_ICMP eq, %0
; CHECK: [[Y:%[0-9]+]]:i1 = G_ICMP eq, %1
; CHECK: G_BRCOND [[X]], ->bb1(12582912), ->[[NO:bb[0-9]+]](4194304)
; CHECK: G_BRCOND [[Y]], ->{{bb[0-9]+}}(11184810), ->[[NO]](5592405)
define i32 @both(i32 %a, i32 %b) {
  %x = icmp eq i32 %a, 1
  %y = icmp eq i32 %b, 2
  %c = select i1 %x, i1 %y, i1 false
  br i1 %c, label %yes, label %no, !prof !0
yes:
  ret i32 1
no:
  ret i32 0
}

; CHECK-LABEL: function @table_without_default
; CHECK-NOT: G_ICMP
; CHECK: G_BRJT
; CHECK-NOT: UNREACHABLE
define i32 @table_without_default(i32 %x) {
  switch i32 %x, label %never [
    i32 0, label %a i32 1, label %b i32 2, label %c i32 3, label %d i32 4, label %a
    i32 5, label %b i32 6, label %c i32 7, label %d i32 8, label %a i32 9, label %b ]
a:
  ret i32 1
b:
  ret i32 2
c:
  ret i32 3
d:
  ret i32 4
never:
  unreachable
}

; CHECK-LABEL: function @bit_test
; CHECK: G_ICMP ule, %0, i32 32
; CHECK: G_LSHR i64 4294976000,
define i32 @bit_test(i32 %x) {
  switch i32 %x, label %no [ i32 9, label %yes i32 13, label %yes i32 32, label %yes ]
yes:
  ret i32 1
no:
  ret i32 0
}

; CHECK-LABEL: function @overlapping_copy
; CHECK: G_LOAD %1 :: bytes 8
; CHECK-NEXT: G_ADD %1, i64 7
; CHECK-NEXT: G_LOAD {{.*}} bytes 8
; CHECK-NOT: G_LOAD
; CHECK: RETURN
define void @overlapping_copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 15, i1 false)
  ret void
}

; The library is asked only when it has to set `errno`.
; CHECK-LABEL: function @root
; CHECK: G_FSQRT
; CHECK-NEXT: G_FCMP
; CHECK: CALL {{.*}}sqrt
; CHECK: PHI
; CHECK-NEXT: G_FFLOOR
; CHECK-NEXT: CALL @floor
define double @root(double %x) {
  %root = call double @sqrt(double %x)
  %known = call double @floor(double %root)
  %opaque = call double @floor(double %known) nobuiltin
  ret double %opaque
}

declare void @sink(...)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare double @sqrt(double)
declare double @floor(double) memory(none)

!0 = !{!"branch_weights", i32 1, i32 1}
