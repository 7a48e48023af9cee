; An internal variable becomes a constant if nothing can write it.
; RUN: extant opt -passes=globalopt %s | opt -S -passes=verify | FileCheck %s

; CHECK: @read = internal constant
; CHECK: @written = internal global
; CHECK: @passed = internal global
; CHECK: @in_data = internal global
; CHECK: @in_assembly = internal global
; CHECK: @volatile = internal global
; CHECK: @in_section = internal global
; CHECK: @chosen = internal global
; CHECK: @visible = global
@read = internal global i32 1
@written = internal global [2 x i32] zeroinitializer
@passed = internal global i32 1
@in_data = internal global i32 1
@in_assembly = internal global i32 1
@volatile = internal global i32 1
@in_section = internal global i32 1, section "table"
@chosen = internal global i32 1
@visible = global ptr @in_data

declare void @use(...)

define void @f(i1 %test, ptr %other) {
  %a = load i32, ptr @read
  %b = load volatile i32, ptr @volatile
  %c = load i32, ptr @in_section
  store i32 2, ptr getelementptr (i8, ptr @written, i64 4)
  %either = select i1 %test, ptr @chosen, ptr %other
  store i32 2, ptr %either
  call void asm sideeffect "incl in_assembly(%rip)", ""()
  call void (...) @use(ptr @passed, i32 %a, i32 %c)
  ret void
}
