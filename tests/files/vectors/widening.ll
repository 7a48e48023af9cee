; Arithmetic on extended vectors is done at the narrowest exact width, by widening instructions on both halves.
; TARGETS: aarch64
; RUN: %llc %s -o - | FileCheck %s --implicit-check-not=shll

; CHECK-LABEL: halves:
; CHECK-DAG: usubl v{{.*}}.8b
; CHECK-DAG: usubl2 v{{.*}}.16b
define void @halves(<16 x i8> %a, <16 x i8> %b, ptr %out) {
  %aw = zext <16 x i8> %a to <16 x i16>
  %bw = zext <16 x i8> %b to <16 x i16>
  %d = sub <16 x i16> %aw, %bw
  store <16 x i16> %d, ptr %out
  ret void
}

; CHECK-LABEL: by_lane:
; CHECK: umlal v0.4s, v1.4h, v2.h[2]
define <4 x i32> @by_lane(<4 x i32> %sum, <4 x i16> %a, <4 x i16> %k) {
  %kw = zext <4 x i16> %k to <4 x i32>
  %lane = shufflevector <4 x i32> %kw, <4 x i32> poison, <4 x i32> splat (i32 2)
  %aw = zext <4 x i16> %a to <4 x i32>
  %m = mul <4 x i32> %aw, %lane
  %r = add <4 x i32> %sum, %m
  ret <4 x i32> %r
}

; A zero-extended byte is a signed halfword too.
; CHECK-LABEL: mixed:
; CHECK: ushll v{{.*}}.8b
; CHECK-DAG: smull v
; CHECK-DAG: smull2 v
define void @mixed(<8 x i8> %a, <8 x i16> %b, ptr %out) {
  %aw = zext <8 x i8> %a to <8 x i32>
  %bw = sext <8 x i16> %b to <8 x i32>
  %m = mul <8 x i32> %aw, %bw
  store <8 x i32> %m, ptr %out
  ret void
}

; CHECK-LABEL: mean:
; CHECK: urhadd v0.16b, v0.16b, v1.16b
; CHECK-NEXT: ret
define <16 x i8> @mean(<16 x i8> %a, <16 x i8> %b) {
  %aw = zext <16 x i8> %a to <16 x i16>
  %bw = zext <16 x i8> %b to <16 x i16>
  %up = add <16 x i16> %aw, splat (i16 1)
  %sum = add <16 x i16> %up, %bw
  %half = lshr <16 x i16> %sum, splat (i16 1)
  %r = trunc <16 x i16> %half to <16 x i8>
  ret <16 x i8> %r
}

; CHECK-LABEL: saturate:
; CHECK: sqshrun v{{.*}}, #4
; CHECK: sqshrun2 v{{.*}}, #4
define <16 x i8> @saturate(ptr %in) {
  %a = load <16 x i16>, ptr %in
  %shifted = ashr <16 x i16> %a, splat (i16 4)
  %low = call <16 x i16> @llvm.smax(<16 x i16> %shifted, <16 x i16> zeroinitializer)
  %high = call <16 x i16> @llvm.umin(<16 x i16> %low, <16 x i16> splat (i16 255))
  %r = trunc <16 x i16> %high to <16 x i8>
  ret <16 x i8> %r
}

; Only the total of the accumulator is read, so it fits one register.
; CHECK-LABEL: distances:
; CHECK: uabd v{{.*}}.16b
; CHECK: uaddlp
; CHECK: uadalp
; CHECK: addv
define i32 @distances(ptr %p, <16 x i8> %b, ptr %end) {
entry:
  %bw = zext <16 x i8> %b to <16 x i32>
  br label %loop
loop:
  %at = phi ptr [ %p, %entry ], [ %next, %loop ]
  %sum = phi <16 x i32> [ zeroinitializer, %entry ], [ %more, %loop ]
  %a = load <16 x i8>, ptr %at
  %aw = zext <16 x i8> %a to <16 x i32>
  %d = sub <16 x i32> %aw, %bw
  %abs = call <16 x i32> @llvm.abs(<16 x i32> %d, i1 true)
  %more = add <16 x i32> %sum, %abs
  %next = getelementptr i8, ptr %at, i64 16
  %done = icmp eq ptr %next, %end
  br i1 %done, label %exit, label %loop
exit:
  %r = call i32 @llvm.vector.reduce.add(<16 x i32> %more)
  ret i32 %r
}

; CHECK-LABEL: fields:
; CHECK: ld3 {
; CHECK: st2 {
define void @fields(ptr %in, ptr %out) {
  %all = load <12 x i32>, ptr %in
  %x = shufflevector <12 x i32> %all, <12 x i32> poison, <4 x i32> <i32 0, i32 3, i32 6, i32 9>
  %z = shufflevector <12 x i32> %all, <12 x i32> poison, <4 x i32> <i32 2, i32 5, i32 8, i32 11>
  %a = add <4 x i32> %x, %z
  %b = sub <4 x i32> %x, %z
  %pairs = shufflevector <4 x i32> %a, <4 x i32> %b, <8 x i32> <i32 0, i32 4, i32 1, i32 5, i32 2, i32 6, i32 3, i32 7>
  store <8 x i32> %pairs, ptr %out
  ret void
}
