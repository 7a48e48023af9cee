; What an object says about itself, and the triples that are refused.
; TARGETS: armv7
; RUN: %llc %s -relocation-model=pic -filetype=obj -o %t.o
; RUN: llvm-readelf -A %t.o | FileCheck %s --check-prefix=ATTRIBUTES
; RUN: llvm-readelf -s %t.o | FileCheck %s --check-prefix=MAPPING
; RUN: llvm-readobj --unwind %t.o | FileCheck %s --check-prefix=UNWIND
; RUN: not extant llc -mtriple=thumbv7-unknown-linux-gnueabihf %s -o %t.s 2>&1 | FileCheck %s --check-prefix=THUMB
; RUN: not extant llc -mtriple=armv7-unknown-linux-gnueabi %s -o %t.s 2>&1 | FileCheck %s --check-prefix=SOFT

; ATTRIBUTES: ARM v7
; ATTRIBUTES: AAPCS VFP
; MAPPING: $a
; MAPPING: $d
; MAPPING: $a
; UNWIND: vsp = vsp + 4096
; UNWIND: pop {r4, lr}
; UNWIND: CantUnwind
; THUMB: Thumb code is not supported
; SOFT: soft-float ABI

@counter = external global i32
declare void @fill(ptr, ptr)

define void @unwinds() {
  %buffer = alloca [4096 x i8]
  call void @fill(ptr %buffer, ptr @counter)
  ret void
}

define void @does_not() nounwind {
  ret void
}
