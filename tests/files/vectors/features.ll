; An intrinsic needs its CPU feature.
; TARGETS: aarch64
; RUN: %llc -mattr=+dotprod %s -o - | FileCheck %s
; RUN: not %llc %s -o - 2>&1 | FileCheck %s --check-prefix=LACKING

; CHECK: udot v0.4s, v1.16b, v2.16b
; LACKING: error{{.*}}llvm.aarch64.neon.udot
define <4 x i32> @dot(<4 x i32> %sum, <16 x i8> %a, <16 x i8> %b) {
  %r = call <4 x i32> @llvm.aarch64.neon.udot.v4i32.v16i8(<4 x i32> %sum, <16 x i8> %a, <16 x i8> %b)
  ret <4 x i32> %r
}
