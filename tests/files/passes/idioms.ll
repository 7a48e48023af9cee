; Idioms that span several instructions of the IR get the instructions that were made for them.
; TARGETS: aarch64
; RUN: extant llc -mtriple=aarch64 %s -o - | FileCheck %s --check-prefixes=CHECK,A64
; RUN: extant llc -mtriple=armv7-unknown-linux-gnueabihf %s -o - | FileCheck %s --check-prefixes=CHECK,ARM
; RUN: extant llc -mtriple=x86_64 %s -o - | FileCheck %s --check-prefixes=CHECK,X86
; RUN: extant llc -mtriple=riscv64 %s -o - | FileCheck %s --check-prefixes=CHECK,RISCV

; CHECK-LABEL: carry_around:
; A64: adds
; A64-NEXT: csinc
; ARM: adds
; ARM-NEXT: addhs
; X86: adcl $0
define i32 @carry_around(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  %carries = icmp ult i32 %sum, %a
  %carry = zext i1 %carries to i32
  %total = add i32 %sum, %carry
  ret i32 %total
}

; CHECK-LABEL: masked_by_sign:
; A64: and w0, w1, w0, asr #31
; ARM: and r0, r1, r0, asr #31
; RISCV: sraiw
; RISCV-NEXT: and
define i32 @masked_by_sign(i32 %a, i32 %b) {
  %is_negative = icmp slt i32 %a, 0
  %chosen = select i1 %is_negative, i32 %b, i32 0
  ret i32 %chosen
}

; CHECK-LABEL: big_endian:
; A64: ldrh
; A64-NEXT: rev16
; ARM: ldrh
; ARM-NEXT: rev16
define i32 @big_endian(ptr %p) {
  %q = getelementptr i8, ptr %p, i32 1
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %high = zext i8 %a to i32
  %low = zext i8 %b to i32
  %raised = shl i32 %high, 8
  %both = or i32 %raised, %low
  ret i32 %both
}

; CHECK-LABEL: low_word:
; A64: cmn w0, #10
define i1 @low_word(i64 %a) {
  %low = and i64 %a, u0xffffffff
  %is_equal = icmp eq i64 %low, u0xfffffff6
  ret i1 %is_equal
}

; CHECK-LABEL: count_down:
; A64: subs
; ARM: subs
; CHECK-NOT: cmp{{[[:space:]]}}
define i32 @count_down(i32 %count, i32 %other) {
  %less = add i32 %count, -1
  %is_last = icmp slt i32 %count, 2
  br i1 %is_last, label %last, label %more
last:
  call void @finish(i32 %less)
  ret i32 0
more:
  ret i32 %less
}

declare void @finish(i32)

; CHECK-LABEL: both:
; X86: setg
; X86-NOT: movzb
; X86: setl
; X86-NEXT: and
define i32 @both(i32 %a, i32 %b) {
  %first = icmp sgt i32 %a, 0
  %second = icmp slt i32 %b, 31
  %both = and i1 %first, %second
  %number = zext i1 %both to i32
  ret i32 %number
}

; CHECK-LABEL: long_shift:
; ARM-NOT: {{tst|cmp|push}}
; ARM: bx lr
define i64 @long_shift(i64 %a, i64 %amount) {
  %shifted = lshr i64 %a, %amount
  ret i64 %shifted
}

; CHECK-LABEL: long_minimum:
; ARM: sbcs
; ARM-NOT: sbcs
; ARM: bx lr
define i64 @long_minimum(i64 %a, i64 %b) {
  %least = call i64 @llvm.smin.i64(i64 %a, i64 %b)
  ret i64 %least
}

; CHECK-LABEL: float_constant:
; ARM: vldr d0, [pc
define double @float_constant() {
  ret double 0.1
}

; CHECK-LABEL: dot_product:
; X86: pmaddwd
define i32 @dot_product(<8 x i16> %a, <8 x i16> %b) {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %products = mul <8 x i32> %x, %y
  %total = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %products)
  ret i32 %total
}

; The comparison narrows, and must not be widened again for the sake of its user.
; CHECK-LABEL: narrow_mask:
; A64: cmgt v{{.*}}.8b
define <8 x i16> @narrow_mask(<8 x i8> %a, <8 x i8> %b) {
  %x = sext <8 x i8> %a to <8 x i16>
  %y = sext <8 x i8> %b to <8 x i16>
  %is_less = icmp slt <8 x i16> %x, %y
  %mask = sext <8 x i1> %is_less to <8 x i16>
  ret <8 x i16> %mask
}
