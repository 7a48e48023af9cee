; RUN: %llc -filetype=obj %s -o direct.o; llvm-nm direct.o | FileCheck %s
; RUN: %llc %s -o code.s; %as code.s -o assembled.o; llvm-nm assembled.o | FileCheck %s
; CHECK: T new
; CHECK-NEXT: U old@OLD_1
; CHECK-NEXT: T public@@NEW_2

module asm ".symver old, old@OLD_1"
module asm ".symver new, public@@NEW_2"

declare void @old()

define void @new() {
  call void @old()
  ret void
}
