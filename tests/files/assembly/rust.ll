; What rustc makes of `asm!`: Intel's syntax, and results that are written before the inputs are read.
; TARGETS: x86_64
; RUN: for level in -O0 -O2; do %llc $level -filetype=obj %s -o code.o; %link code.o -o program; %run ./program; done
; RUN: %llc %s -o code.s; %as code.s -o code.o; %link code.o -o program; %run ./program

define i32 @main(i32 %count) {
  %cell = alloca [2 x i32]
  %leaves = call { i32, i32, i32, i32 } asm sideeffect inteldialect "mov ${0:q}, rbx\0Acpuid\0Axchg ${0:q}, rbx", "=&r,=&{ax},=&{cx},=&{dx},1,2,~{memory}"(i32 0, i32 0)
  %vendor = extractvalue { i32, i32, i32, i32 } %leaves, 0
  %sum = call i32 asm sideeffect alignstack inteldialect "xor eax, eax\0Amov dword ptr [${1:q} + 4*${2:q}], 258\0Amovzx ecx, byte ptr [${1:q} + 5]\0Aadd eax, ecx\0Aadd eax, ${2:k}", "=&{ax},r,r,~{cx},~{dirflag},~{fpsr},~{flags},~{memory}"(ptr %cell, i64 1)
  %no_vendor = icmp eq i32 %vendor, 0
  %wrong = icmp ne i32 %sum, 2
  %failed = or i1 %no_vendor, %wrong
  %status = zext i1 %failed to i32
  ret i32 %status
}
