; A definition that may be discarded goes if nothing reaches it.
; RUN: extant opt -passes=globaldce %s | opt -S -passes=verify | FileCheck %s
; RUN: extant opt -passes=globaldce %s | not grep dead

module asm ".quad in_assembly"
$group = comdat any

; CHECK-DAG: @beside = linkonce_odr global
; CHECK-DAG: @used = internal global
; CHECK-DAG: @in_assembly = internal global
; CHECK-DAG: define internal void @in_table(
; CHECK-DAG: define weak void @weak(
@beside = linkonce_odr global i32 0, comdat($group)
@used = internal global i32 0
@in_assembly = internal global i32 0
@table = global [2 x ptr] [ptr @in_table, ptr @group]
@dead_table = internal global ptr @dead_cycle
@llvm.used = appending global [1 x ptr] [ptr @used], section "llvm.metadata"

define internal void @in_table() { ret void }
define linkonce_odr void @group() comdat { ret void }
define weak void @weak() { ret void }
define linkonce_odr void @dead_copy() { ret void }
define available_externally void @dead_offer() { ret void }

define internal void @dead_cycle() {
  store ptr null, ptr @dead_table
  call void @dead_cycle()
  ret void
}
