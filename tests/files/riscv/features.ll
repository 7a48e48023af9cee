; RV64GC is assumed. Zba, Zbb and C follow the features, and the file says which it needs.
; RUN: extant llc -mtriple=riscv64 -filetype=obj %s -o %t.o
; RUN: llvm-readelf -h -A %t.o | FileCheck %s --check-prefix=FILE
; RUN: llvm-objdump -d -M no-aliases %t.o | FileCheck %s --check-prefix=BASE
; RUN: extant llc -mtriple=riscv64 -mattr=+zba,+zbb,-c -filetype=obj %s -o %t.o
; RUN: llvm-readelf -h -A %t.o | FileCheck %s --check-prefix=OTHER-FILE
; RUN: llvm-objdump -d -M no-aliases %t.o | FileCheck %s --check-prefix=BITS --implicit-check-not='c.'
; RUN: not extant llc -mtriple=riscv64 -mattr=-d %s -o %t.s 2>&1 | FileCheck %s --check-prefix=SOFT
; RUN: not extant llc -mtriple=riscv64 -target-abi=lp64 %s -o %t.s 2>&1 | FileCheck %s --check-prefix=ABI

; FILE: Flags: 0x5, RVC, double-float ABI
; FILE: Value: rv64i2p1_m2p0_a2p1_f2p2_d2p2_c2p0_zicsr2p0_zifencei2p0{{$}}
; OTHER-FILE: Flags: 0x4, double-float ABI
; OTHER-FILE: Value: rv64i2p1_m2p0_a2p1_f2p2_d2p2_zicsr2p0_zifencei2p0_zba1p0_zbb1p0{{$}}
; SOFT: RISC-V without `d` is not supported
; ABI: the ABI `lp64` is not supported

; BASE-LABEL: <element>:
; BASE: slli {{.*}}, 0x20
; BASE: c.srli {{.*}}, 0x1d
; BASE: c.add
; BASE: c.ld
; BITS-LABEL: <element>:
; BITS-NEXT: sh3add.uw
; BITS-NEXT: ld
define i64 @element(ptr %array, i32 %index) {
  %wide = zext i32 %index to i64
  %address = getelementptr i64, ptr %array, i64 %wide
  %value = load i64, ptr %address
  ret i64 %value
}

; BITS-LABEL: <bits>:
; BITS-NEXT: andn
; BITS-NEXT: cpop
; BITS-NEXT: maxu
define i64 @bits(i64 %a, i64 %b) {
  %not = xor i64 %b, -1
  %kept = and i64 %a, %not
  %count = call i64 @llvm.ctpop.i64(i64 %kept)
  %most = call i64 @llvm.umax.i64(i64 %count, i64 %b)
  ret i64 %most
}
