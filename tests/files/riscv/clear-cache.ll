; libgcc's `__clear_cache` does nothing here. A third argument of 0 asks the kernel to reach every thread.
; TARGETS: riscv64
; RUN: %llc %s -o - | FileCheck %s
; RUN: %llc %s -filetype=obj -o code.o; %link code.o -o program; %run ./program

; CHECK: li a2, 0
; CHECK: call __riscv_flush_icache
define i32 @main() {
  call void @llvm.clear_cache(ptr @main, ptr getelementptr (i8, ptr @main, i64 8))
  ret i32 0
}
