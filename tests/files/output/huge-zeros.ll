; Zeros take no memory in the compiler, and none in the file where the section allows.
; RUN: ulimit -v 300000 && %llc --threads=1 -filetype=obj %s -o - | wc -c | FileCheck %s
; RUN: ulimit -v 300000 && %llc --threads=1 %s -o - | FileCheck --check-prefix=ASM %s
; CHECK: 40000{{[0-9][0-9][0-9][0-9]$}}
; ASM: .zero 1000000000
; ASM: .zero 400000000

@zeros = global [1000000000 x i8] zeroinitializer
@sparse = global { i8, [400000000 x i8], i8 } { i8 1, [400000000 x i8] zeroinitializer, i8 2 }
