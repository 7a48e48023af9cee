; NEON's widening, narrowing and interleaving forms. Halves of Q registers and groups of registers cost no moves.
; TARGETS: armv7
; RUN: %llc %s -o - | FileCheck %s --implicit-check-not=vorr --implicit-check-not=vmov.f64 --implicit-check-not=vmovl

; CHECK-LABEL: long:
; CHECK-DAG: vsubl.u8 q{{.*}}, d0, d2
; CHECK-DAG: vsubl.u8 q{{.*}}, d1, d3
; CHECK: vst1.8 {d{{[0-9]+}}, d{{[0-9]+}}, d{{[0-9]+}}, d{{[0-9]+}}}, [r0]
define void @long(<16 x i8> %a, <16 x i8> %b, ptr %out) {
  %aw = zext <16 x i8> %a to <16 x i16>
  %bw = zext <16 x i8> %b to <16 x i16>
  %d = sub <16 x i16> %aw, %bw
  store <16 x i16> %d, ptr %out
  ret void
}

; CHECK-LABEL: long_then_wide:
; CHECK: vaddl.s16 [[SUM:q[0-9]+]], d0, d1
; CHECK: vaddw.u16 q0, [[SUM]], d2
define <4 x i32> @long_then_wide(<4 x i16> %a, <4 x i16> %b, <4 x i16> %c) {
  %aw = sext <4 x i16> %a to <4 x i32>
  %bw = sext <4 x i16> %b to <4 x i32>
  %cw = zext <4 x i16> %c to <4 x i32>
  %s = add <4 x i32> %aw, %bw
  %r = add <4 x i32> %s, %cw
  ret <4 x i32> %r
}

; CHECK-LABEL: by_lane:
; CHECK: vmlal.u16 q0, d2, d5[2]
define <4 x i32> @by_lane(<4 x i32> %sum, <4 x i16> %a, <8 x i16> %k) {
  %lane = shufflevector <8 x i16> %k, <8 x i16> poison, <4 x i32> splat (i32 6)
  %kw = zext <4 x i16> %lane to <4 x i32>
  %aw = zext <4 x i16> %a to <4 x i32>
  %m = mul <4 x i32> %aw, %kw
  %r = add <4 x i32> %sum, %m
  ret <4 x i32> %r
}

; CHECK-LABEL: by_scalar:
; CHECK: vdup.32 [[K:d[0-9]+]], r0
; CHECK: vmull.s32 q0, d0, [[K]]
define <2 x i64> @by_scalar(<2 x i32> %a, i32 %k) {
  %kw = sext i32 %k to i64
  %one = insertelement <2 x i64> poison, i64 %kw, i32 0
  %all = shufflevector <2 x i64> %one, <2 x i64> poison, <2 x i32> zeroinitializer
  %aw = sext <2 x i32> %a to <2 x i64>
  %r = mul <2 x i64> %aw, %all
  ret <2 x i64> %r
}

; CHECK-LABEL: distance:
; CHECK: vabdl.u8 q0, d0, d1
define <8 x i16> @distance(<8 x i8> %a, <8 x i8> %b) {
  %aw = zext <8 x i8> %a to <8 x i16>
  %bw = zext <8 x i8> %b to <8 x i16>
  %d = sub <8 x i16> %aw, %bw
  %r = call <8 x i16> @llvm.abs.v8i16(<8 x i16> %d, i1 false)
  ret <8 x i16> %r
}

; CHECK-LABEL: neighbours:
; CHECK: vpaddl.u8 q0, q0
define <8 x i16> @neighbours(<16 x i8> %v) {
  %even = shufflevector <16 x i8> %v, <16 x i8> poison, <8 x i32> <i32 0, i32 2, i32 4, i32 6, i32 8, i32 10, i32 12, i32 14>
  %odd = shufflevector <16 x i8> %v, <16 x i8> poison, <8 x i32> <i32 1, i32 3, i32 5, i32 7, i32 9, i32 11, i32 13, i32 15>
  %e = zext <8 x i8> %even to <8 x i16>
  %o = zext <8 x i8> %odd to <8 x i16>
  %r = add <8 x i16> %e, %o
  ret <8 x i16> %r
}

; CHECK-LABEL: narrow:
; CHECK: vmovn.i32 d0, q0
; CHECK: vmovn.i32 d1, q1
define <8 x i16> @narrow(<8 x i32> %v) {
  %r = trunc <8 x i32> %v to <8 x i16>
  ret <8 x i16> %r
}

; CHECK-LABEL: saturate:
; CHECK: vqshrun.s16 d0, q0, #3
define <8 x i8> @saturate(<8 x i16> %v) {
  %s = ashr <8 x i16> %v, splat (i16 3)
  %floor = call <8 x i16> @llvm.smax.v8i16(<8 x i16> %s, <8 x i16> zeroinitializer)
  %both = call <8 x i16> @llvm.smin.v8i16(<8 x i16> %floor, <8 x i16> splat (i16 255))
  %r = trunc <8 x i16> %both to <8 x i8>
  ret <8 x i8> %r
}

; CHECK-LABEL: two_fields:
; CHECK: vld2.32
; CHECK: vsub.i32 q0
define <4 x i32> @two_fields(ptr %p) {
  %all = load <8 x i32>, ptr %p, align 4
  %a = shufflevector <8 x i32> %all, <8 x i32> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %b = shufflevector <8 x i32> %all, <8 x i32> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %r = sub <4 x i32> %a, %b
  ret <4 x i32> %r
}

; CHECK-LABEL: three_fields:
; CHECK: vld3.32 {{.*}}, [r0]!
; CHECK-NEXT: vld3.32 {{.*}}, [r0]
; CHECK-NEXT: vsub.i32 q0
define <4 x i32> @three_fields(ptr %p) {
  %all = load <12 x i32>, ptr %p, align 4
  %a = shufflevector <12 x i32> %all, <12 x i32> poison, <4 x i32> <i32 0, i32 3, i32 6, i32 9>
  %c = shufflevector <12 x i32> %all, <12 x i32> poison, <4 x i32> <i32 2, i32 5, i32 8, i32 11>
  %r = sub <4 x i32> %a, %c
  ret <4 x i32> %r
}

; CHECK-LABEL: four_fields:
; CHECK: vld4.32
; CHECK: vadd.i32
; CHECK: vst4.32
define void @four_fields(ptr %p) {
  %all = load <8 x i32>, ptr %p, align 4
  %a = shufflevector <8 x i32> %all, <8 x i32> poison, <2 x i32> <i32 0, i32 4>
  %b = shufflevector <8 x i32> %all, <8 x i32> poison, <2 x i32> <i32 1, i32 5>
  %c = shufflevector <8 x i32> %all, <8 x i32> poison, <2 x i32> <i32 2, i32 6>
  %d = shufflevector <8 x i32> %all, <8 x i32> poison, <2 x i32> <i32 3, i32 7>
  %s = add <2 x i32> %b, %d
  %low = shufflevector <2 x i32> %a, <2 x i32> %s, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %high = shufflevector <2 x i32> %c, <2 x i32> %d, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %r = shufflevector <4 x i32> %low, <4 x i32> %high, <8 x i32> <i32 0, i32 2, i32 4, i32 6, i32 1, i32 3, i32 5, i32 7>
  store <8 x i32> %r, ptr %p, align 4
  ret void
}

; CHECK-LABEL: rows:
; CHECK: vld1.8 {{.*}}, [r0], r1
; CHECK-NEXT: vld1.8 {{.*}}, [r0]
; CHECK-NEXT: vhadd.u8
define <16 x i8> @rows(ptr %p, i32 %stride) {
  %a = load <16 x i8>, ptr %p, align 1
  %below = getelementptr i8, ptr %p, i32 %stride
  %b = load <16 x i8>, ptr %below, align 1
  %aw = zext <16 x i8> %a to <16 x i16>
  %bw = zext <16 x i8> %b to <16 x i16>
  %s = add <16 x i16> %aw, %bw
  %h = lshr <16 x i16> %s, splat (i16 1)
  %r = trunc <16 x i16> %h to <16 x i8>
  ret <16 x i8> %r
}

; CHECK-LABEL: doubles:
; CHECK: vadd.f64 d0,
; CHECK-NEXT: vadd.f64 d1,
define <2 x double> @doubles(ptr %p, <2 x double> %unused, <2 x double> %b) {
  %a = load <2 x double>, ptr %p
  %r = fadd <2 x double> %a, %b
  ret <2 x double> %r
}
