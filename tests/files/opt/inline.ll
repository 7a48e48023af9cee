; Inlining keeps the meaning of the callee's frame, its attributes and its promises.
; RUN: extant opt -passes=inline %s | opt -S -passes=verify | FileCheck %s

declare void @work(ptr)
declare i32 @setjmp(ptr) returns_twice
declare i32 @personality(...)

define i32 @plain() { ret i32 1 }
define linkonce_odr i32 @one_definition() { ret i32 2 }
define weak i32 @weak() { ret i32 3 }
define i32 @unwanted() noinline { ret i32 4 }
define i32 @needs_features() "target-features"="+avx2" { ret i32 5 }
define i32 @protected() sspstrong { ret i32 6 }
define i32 @null_is_valid() null_pointer_is_valid { ret i32 7 }
define i32 @no_builtins() "no-builtins" { ret i32 8 }
define i32 @strict() strictfp { ret i32 9 }

define i32 @returns_twice() {
  %result = call i32 @setjmp(ptr null)
  ret i32 %result
}

; CHECK-LABEL: define void @choices(
; CHECK-NEXT: call i32 @weak()
; CHECK-NEXT: call i32 @unwanted()
; CHECK-NEXT: call i32 @needs_features()
; CHECK-NEXT: call i32 @protected()
; CHECK-NEXT: call i32 @null_is_valid()
; CHECK-NEXT: call i32 @no_builtins()
; CHECK-NEXT: call i32 @strict()
; CHECK-NEXT: call i32 @returns_twice()
; CHECK-NEXT: ret void
define void @choices() {
  call i32 @plain()
  call i32 @one_definition()
  call i32 @weak()
  call i32 @unwanted()
  call i32 @needs_features()
  call i32 @protected()
  call i32 @null_is_valid()
  call i32 @no_builtins()
  call i32 @strict()
  call i32 @returns_twice()
  ret void
}

; CHECK-LABEL: define void @has_all_that(
; CHECK-NEXT: ret void
define void @has_all_that() "target-features"="+avx2" sspreq null_pointer_is_valid "no-builtins" {
  call i32 @needs_features()
  call i32 @protected()
  call i32 @null_is_valid()
  call i32 @no_builtins()
  ret void
}

define void @by_value(ptr byval([32 x i8]) %own) {
  store volatile i8 0, ptr %own
  ret void
}

; CHECK-LABEL: define void @gets_a_copy(
; CHECK: %[[COPY:.*]] = alloca [32 x i8]
; CHECK: @llvm.memcpy{{.*}} %[[COPY]], ptr %p, i64 32
; CHECK: store volatile i8 0, ptr %[[COPY]]
define void @gets_a_copy(ptr %p) {
  call void @by_value(ptr byval([32 x i8]) %p)
  ret void
}

define void @forwards(ptr %p) {
  tail call void @work(ptr %p)
  ret void
}

; CHECK-LABEL: define void @loses_tail(
; CHECK: {{^}}  call void @work(ptr %object)
define void @loses_tail() {
  %object = alloca i32
  call void @forwards(ptr %object)
  ret void
}

; CHECK-LABEL: define i32 @catches(
; CHECK: invoke void @work(ptr %p)
; CHECK-NEXT: unwind label %pad
define i32 @catches(ptr %p) personality ptr @personality {
  invoke void @forwards(ptr %p) to label %end unwind label %pad
end:
  ret i32 0
pad:
  landingpad {ptr, i32} catch ptr null
  ret i32 1
}

define void @scoped(ptr %p) {
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  store i32 0, ptr %p, !alias.scope !2
  ret void
}

; CHECK-LABEL: define void @scope_ends(
; CHECK-NOT: !alias.scope
; CHECK: ret void
define void @scope_ends(ptr %p) {
  call void @scoped(ptr %p)
  ret void
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
