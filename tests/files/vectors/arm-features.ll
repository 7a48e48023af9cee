; NEON flushes subnormals, so it does only the float operations that llc gives to it. Without NEON, vectors become
; scalars, and the text assembles for a CPU that has none.
; TARGETS: armv7
; RUN: %llc %s -o - | FileCheck %s --check-prefix=NEON
; RUN: %llc -mattr=-neon %s -o %t.v7.s && FileCheck %s --check-prefix=SCALAR --implicit-check-not='{{q[0-9]}}' < %t.v7.s
; RUN: grep -v '\.fpu\|\.arch' %t.v7.s | llvm-mc -triple=armv7-linux-gnueabihf -mattr=-neon,+vfp3,+d32 -o /dev/null
; RUN: extant llc -mtriple=armv6-unknown-linux-gnueabihf %s -o %t.v6.s
; RUN: FileCheck %s --check-prefix=SCALAR --implicit-check-not='{{q[0-9]}}' < %t.v6.s
; RUN: grep -v '\.fpu\|\.arch' %t.v6.s | llvm-mc -triple=armv6-linux-gnueabihf -mattr=+vfp2 -o /dev/null

; NEON-LABEL: sum:
; NEON: vadd.f32 q0, q0, q1
; SCALAR-LABEL: sum:
; SCALAR-COUNT-4: vadd.f32 s
define <4 x float> @sum(<4 x float> %a, <4 x float> %b) {
  %r = fadd <4 x float> %a, %b
  ret <4 x float> %r
}

; NEON-LABEL: quotient:
; NEON-COUNT-2: vdiv.f32 s
define <2 x float> @quotient(<2 x float> %a, <2 x float> %b) {
  %r = fdiv <2 x float> %a, %b
  ret <2 x float> %r
}

; NEON-LABEL: least:
; NEON-COUNT-2: bl fminf
define <2 x float> @least(<2 x float> %a, <2 x float> %b) {
  %r = call <2 x float> @llvm.minnum.v2f32(<2 x float> %a, <2 x float> %b)
  ret <2 x float> %r
}

; NEON-LABEL: widen:
; NEON: vmovl.s16
; SCALAR-LABEL: widen:
; SCALAR-COUNT-4: ldrsh
define void @widen(ptr %out, ptr %in) {
  %v = load <4 x i16>, ptr %in
  %w = sext <4 x i16> %v to <4 x i32>
  store <4 x i32> %w, ptr %out
  ret void
}

; NEON-LABEL: copy:
; NEON: vld1.8
; NEON: vst1.8
; SCALAR-LABEL: copy:
; SCALAR-NOT: vld
define void @copy(ptr %out, ptr %in) {
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %out, ptr align 4 %in, i32 16, i1 false)
  ret void
}
