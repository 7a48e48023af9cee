; Assemblers disagree on what this operand is.
; RUN: not extant llc -march=x86-64 %s -o /dev/null 2>&1 | FileCheck %s
; CHECK: the instruction `and ecx, 1 & 2 + 8` is unknown, or not supported
module asm ".intel_syntax noprefix; and ecx, 1 << 3; and ecx, 1 & 2 + 8"
