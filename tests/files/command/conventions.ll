; Flags that stand in for what the module does not say.

; RUN: sed 's/@caller()/& "frame-pointer"="non-leaf"/; s/@leaf()/& "frame-pointer"="non-leaf"/' %s > non-leaf.ll
; RUN: sed 's/"non-leaf"/"all"/' non-leaf.ll > all.ll
; RUN: for which in non-leaf all; do %llc $which.ll -o $which.s && %llc -frame-pointer=$which %s -o - | cmp - $which.s; done
; RUN: %llc -frame-pointer=none %s -o none.s && not cmp -s none.s non-leaf.s && not cmp -s non-leaf.s all.s

; A function's own attribute counts for more.
; RUN: %llc -frame-pointer=all non-leaf.ll -o - | cmp - non-leaf.s

; RUN: %llc -float-abi=hard -fp-contract=fast -enable-no-nans-fp-math %s -o - | cmp - none.s
; RUN: extant llc -mtriple=armv7-linux-gnueabihf %s -o hard.s
; RUN: extant llc -mtriple=armv7-linux-gnueabi -float-abi=hard %s -o - | cmp - hard.s
; RUN: not extant llc -mtriple=armv7-linux-gnueabihf -float-abi=soft %s -o - 2>&1 | FileCheck %s
; CHECK: soft-float ABI, which is not supported

source_filename = "conventions"

declare double @callee(double)

define double @caller() {
  %x = call double @callee(double 1.0)
  %y = fadd double %x, %x
  ret double %y
}

define double @leaf() {
  ret double 2.0
}
