; The intrinsics that ask about the frame agree with each other.

; TARGETS: aarch64 x86_64 riscv64
; RUN: for level in -O0 -O2; do %llc $level -relocation-model=pic -filetype=obj %s -o %t.o; %link %t.o -o %t; %run %t; done

define i1 @callee(ptr %stack, i64 inreg %size) noinline {
  %start = call ptr @llvm.eh.dwarf.cfa(i32 0)
  %starts_at_stack = icmp eq ptr %start, %stack

  %place = call ptr @llvm.addressofreturnaddress()
  %saved = load ptr, ptr %place
  %return = call ptr @llvm.returnaddress(i32 0)
  %is_saved = icmp eq ptr %saved, %return

  %object = alloca i8, i64 %size
  %lowered = call ptr @llvm.stacksave()
  %offset = call i64 @llvm.get.dynamic.area.offset()
  %area = getelementptr i8, ptr %lowered, i64 %offset
  %is_object = icmp eq ptr %area, %object

  %both = and i1 %starts_at_stack, %is_saved
  %all = and i1 %both, %is_object
  ret i1 %all
}

define i32 @main() {
  %stack = call ptr @llvm.stacksave()
  %passes = call i1 @callee(ptr %stack, i64 inreg 40)
  %status = select i1 %passes, i32 0, i32 1
  ret i32 %status
}
