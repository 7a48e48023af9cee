; What AVX2 and FMA are used for. Every instruction on a vector register has a VEX prefix.
; TARGETS: x86_64
; RUN: %llc -mcpu=x86-64-v3 -relocation-model=pic %s -o code.s; FileCheck %s < code.s
; RUN: not grep -P '^\t[^v].*%[xy]mm' code.s

; A signature that needs AVX-512's registers is refused, and so is an intrinsic that the function's features lack.
; RUN: echo 'define void @f(<16 x i32> %a) { ret void }' > wide.ll; %llc -mcpu=x86-64-v3 wide.ll -o wide.s
; RUN: not %llc -mcpu=x86-64-v4 wide.ll -o wide.s 2>&1 | grep "passing a vector in one of AVX-512's registers"
; RUN: not %llc -mcpu=sandybridge %s -o plain.s 2>&1 | grep 'llvm.x86.avx2.pmadd.wd'

declare void @other()
declare void @takes(<8 x float>)

; CHECK-LABEL: three_operands:
; CHECK: vsubsd %xmm0, %xmm1, %xmm0
; CHECK-NEXT: vsqrtsd %xmm0, %xmm0, %xmm0
; CHECK-NEXT: retq
define double @three_operands(double %a, double %b) nounwind {
  %d = fsub double %b, %a
  %r = call double @llvm.sqrt(double %d)
  ret double %r
}

; The result overwrites a factor, and the addend may be unaligned in memory.
; CHECK-LABEL: fused:
; CHECK-NOT: vmov
; CHECK: vfnmadd213ps (%rdi), %ymm1, %ymm0
; CHECK-NEXT: retq
define <8 x float> @fused(<8 x float> %a, <8 x float> %b, ptr %p) nounwind {
  %c = load <8 x float>, ptr %p, align 4
  %product = fmul contract <8 x float> %a, %b
  %r = fsub contract <8 x float> %c, %product
  ret <8 x float> %r
}

; CHECK-LABEL: across_calls:
; CHECK: vmovups %ymm0, [[SLOT:.*\(%rsp\)]]
; CHECK-NEXT: vzeroupper
; CHECK-NEXT: callq other
; CHECK-NEXT: callq other
; CHECK-NEXT: vmovups [[SLOT]], %ymm0
; CHECK-NEXT: callq takes
; CHECK-NEXT: vzeroupper
define void @across_calls(<8 x float> %a) nounwind {
  call void @other()
  call void @other()
  call void @takes(<8 x float> %a)
  ret void
}

; CHECK-LABEL: extended:
; CHECK-DAG: vpmovsxbd (%rdi), %ymm0
; CHECK-DAG: vpmovsxbd 8(%rdi), %ymm1
; CHECK-NEXT: retq
define <16 x i32> @extended(ptr %p) nounwind {
  %bytes = load <16 x i8>, ptr %p, align 1
  %r = sext <16 x i8> %bytes to <16 x i32>
  ret <16 x i32> %r
}

; CHECK-LABEL: extended_after_a_store:
; CHECK: movb $0, (%rsi)
; CHECK-NOT: (%rdi)
; CHECK: retq
define <8 x i32> @extended_after_a_store(ptr %p, ptr %q) nounwind {
  %bytes = load <8 x i8>, ptr %p, align 1
  store i8 0, ptr %q
  %frozen = freeze <8 x i8> %bytes
  %r = zext <8 x i8> %frozen to <8 x i32>
  %also = sext <8 x i8> %bytes to <8 x i32>
  %sum = add <8 x i32> %r, %also
  ret <8 x i32> %sum
}

; CHECK-LABEL: distances:
; CHECK: vpsadbw %ymm1, %ymm0, %ymm0
define i32 @distances(<32 x i8> %a, <32 x i8> %b) nounwind {
  %x = zext <32 x i8> %a to <32 x i32>
  %y = zext <32 x i8> %b to <32 x i32>
  %d = sub <32 x i32> %x, %y
  %abs = call <32 x i32> @llvm.abs(<32 x i32> %d, i1 true)
  %r = call i32 @llvm.vector.reduce.add(<32 x i32> %abs)
  ret i32 %r
}

; CHECK-LABEL: masked:
; CHECK: vmaskmovps 32(%rdi,%rsi,4), %ymm
; CHECK: vpgatherdd %ymm{{.}}, (%rdi,%ymm{{.}},4), %ymm
; CHECK: vmaskmovps %ymm{{.}}, %ymm{{.}}, (%rdi)
; CHECK-NEXT: vzeroupper
define void @masked(ptr %p, i64 %i, <8 x i32> %a) nounwind {
  %mask = icmp sgt <8 x i32> %a, zeroinitializer
  %at = getelementptr i32, ptr %p, i64 %i
  %next = getelementptr i8, ptr %at, i64 32
  %indices = call <8 x i32> @llvm.masked.load(ptr align 4 %next, <8 x i1> %mask, <8 x i32> poison)
  %pointers = getelementptr i32, ptr %p, <8 x i32> %indices
  %found = call <8 x i32> @llvm.masked.gather(<8 x ptr> align 4 %pointers, <8 x i1> %mask, <8 x i32> poison)
  call void @llvm.masked.store(<8 x i32> %found, ptr align 4 %p, <8 x i1> %mask)
  ret void
}

; An intrinsic of AVX-512 that repeats one of AVX2 is that for each half.
; CHECK-LABEL: intrinsics:
; CHECK-COUNT-3: vpmaddwd {{.*}}%ymm
define <8 x i32> @intrinsics(ptr %p, <16 x i16> %a) nounwind {
  %r = call <8 x i32> @llvm.x86.avx2.pmadd.wd(<16 x i16> %a, <16 x i16> %a)
  %wide = load <32 x i16>, ptr %p
  %sums = call <16 x i32> @llvm.x86.avx512.pmaddw.d.512(<32 x i16> %wide, <32 x i16> %wide)
  store <16 x i32> %sums, ptr %p
  ret <8 x i32> %r
}

; CHECK-LABEL: assembly:
; CHECK: vpaddd %ymm0, %ymm0, %ymm3
; CHECK-NEXT: vmovaps %xmm3, %xmm3
; CHECK: vmovaps %ymm3, %ymm0
define <8 x i32> @assembly(<8 x i32> %a) nounwind {
  %r = call <8 x i32> asm "vpaddd $1, $1, $0; vmovaps ${0:x}, ${0:x}", "={ymm3},x"(<8 x i32> %a)
  ret <8 x i32> %r
}

; CHECK-LABEL: halves:
; CHECK: vcvtph2ps
; CHECK: vmulss
; CHECK: vcvtps2ph $4
define half @halves(half %a) nounwind {
  %r = fmul half %a, %a
  ret half %r
}

; CHECK-LABEL: high_product:
; CHECK: mulxq
define i64 @high_product(i64 %a, i64 %b) nounwind {
  %x = zext i64 %a to i128
  %y = zext i64 %b to i128
  %p = mul i128 %x, %y
  %high = lshr i128 %p, 64
  %r = trunc i128 %high to i64
  ret i64 %r
}
