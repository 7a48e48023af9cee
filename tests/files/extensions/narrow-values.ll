; Narrow values take no extension, mask or constant that their producers or their users make needless.
; TARGETS: aarch64
; RUN: extant llc -mtriple=aarch64 %s -o - | FileCheck %s --check-prefixes=CHECK,A64
; RUN: extant llc -mtriple=armv7-unknown-linux-gnueabihf %s -o - | FileCheck %s --check-prefixes=CHECK,ARM
; RUN: extant llc -mtriple=x86_64 %s -o - | FileCheck %s --check-prefixes=CHECK,X86
; RUN: extant llc -mtriple=riscv64 %s -o - | FileCheck %s --check-prefixes=CHECK,RISCV

; CHECK-LABEL: shifts_around_a_sum:
; X86-NOT: sar
; X86: movslq
; RISCV: addiw a0, a0, 3
; RISCV-NEXT: ret
define i64 @shifts_around_a_sum(i64 %x) nounwind {
  %raised = shl i64 %x, 32
  %sum = add i64 %raised, 12884901888
  %lowered = ashr exact i64 %sum, 32
  ret i64 %lowered
}

; CHECK-LABEL: flag_cleared:
; A64: and {{w[0-9]+}}, w0, #0xfffffffd
define void @flag_cleared(i8 %flags, ptr %out) nounwind {
  %cleared = and i8 %flags, -3
  store i8 %cleared, ptr %out
  ret void
}

; CHECK-LABEL: aligned_halfword:
; RISCV: andi a0, a0, -16
; RISCV-NEXT: ret
define i64 @aligned_halfword(i16 zeroext %size) nounwind {
  %aligned = and i16 %size, -16
  %wide = zext i16 %aligned to i64
  ret i64 %wide
}

; CHECK-LABEL: remainder_of_bytes:
; A64: msub w0,
; A64-NEXT: ret
define i32 @remainder_of_bytes(i8 %a, i8 %b) nounwind {
  %remainder = urem i8 %a, %b
  %wide = zext i8 %remainder to i32
  ret i32 %wide
}

; CHECK-LABEL: sum_that_cannot_wrap:
; RISCV-NOT: srli
; RISCV: sltu
define i1 @sum_that_cannot_wrap(i16 zeroext %a, i16 zeroext %b) nounwind {
  %tripled = mul nuw i16 %a, 3
  %sum = add nuw i16 %tripled, 45
  %is_below = icmp ult i16 %sum, %b
  ret i1 %is_below
}

; CHECK-LABEL: converted_sample:
; A64: fcvtms w0, s0
; A64-NEXT: ret
; RISCV: fcvt.w.s a0, fa0, rdn
; RISCV-NEXT: ret
define signext i16 @converted_sample(float %x) nounwind {
  %whole = call float @llvm.floor.f32(float %x)
  %sample = fptosi float %whole to i16
  ret i16 %sample
}

; CHECK-LABEL: rounded_sample:
; X86: cvtss2si %xmm0, %rax
; X86-NEXT: ret
define i64 @rounded_sample(float %x) nounwind {
  %sample = call i64 @llvm.lrint.i64.f32(float %x)
  ret i64 %sample
}

; CHECK-LABEL: returned_condition:
; X86: sete %al
; X86-NEXT: ret
define zeroext i1 @returned_condition(i32 %a, i32 %b) nounwind {
  %is_same = icmp eq i32 %a, %b
  ret i1 %is_same
}

; CHECK-LABEL: returned_sum:
; X86: shlq $32, %rsi
; X86-NEXT: leaq
; X86-NEXT: ret
define i64 @returned_sum(i64 %a, i64 %b) nounwind {
  %high = shl i64 %b, 32
  %sum = add i64 %high, %a
  ret i64 %sum
}

; CHECK-LABEL: quotient_of_words:
; ARM: bl __aeabi_uidiv
define i64 @quotient_of_words(i32 %a, i32 %b) nounwind {
  %wide_a = zext i32 %a to i64
  %wide_b = zext i32 %b to i64
  %quotient = udiv i64 %wide_a, %wide_b
  ret i64 %quotient
}

; CHECK-LABEL: field_replaced:
; A64: strb w1, [x0, #1]
; A64-NEXT: ret
define void @field_replaced(ptr %p, i8 %byte) nounwind {
  %old = load i32, ptr %p
  %kept = and i32 %old, -65281
  %wide = zext i8 %byte to i32
  %field = shl i32 %wide, 8
  %new = or i32 %kept, %field
  store i32 %new, ptr %p
  ret void
}

; CHECK-LABEL: field_replaced_after_a_store:
; A64: str w{{[0-9]+}}, [x0]
define void @field_replaced_after_a_store(ptr %p, ptr %other, i8 %byte) nounwind {
  %old = load i32, ptr %p
  store i8 0, ptr %other
  %kept = and i32 %old, -256
  %field = zext i8 %byte to i32
  %new = or i32 %kept, %field
  store i32 %new, ptr %p
  ret void
}

; CHECK-LABEL: high_byte:
; A64: ldrb w0, [x0, #1]
; A64-NEXT: ret
define i32 @high_byte(ptr %p) nounwind {
  %both = load i16, ptr %p
  %high = lshr i16 %both, 8
  %wide = zext i16 %high to i32
  ret i32 %wide
}

; CHECK-LABEL: one_lane:
; A64: ldrsh w0, [x0, #6]
; A64-NEXT: ret
define i32 @one_lane(ptr %p) nounwind {
  %lanes = load <8 x i16>, ptr %p
  %lane = extractelement <8 x i16> %lanes, i64 3
  %wide = sext i16 %lane to i32
  ret i32 %wide
}

; CHECK-LABEL: carries_of_lanes:
; A64: add
; A64-NEXT: cmhi
; A64-NEXT: ret
define <4 x i32> @carries_of_lanes(<4 x i32> %a, <4 x i32> %b) nounwind {
  %checked = call { <4 x i32>, <4 x i1> } @llvm.uadd.with.overflow.v4i32(<4 x i32> %a, <4 x i32> %b)
  %carries = extractvalue { <4 x i32>, <4 x i1> } %checked, 1
  %masks = sext <4 x i1> %carries to <4 x i32>
  ret <4 x i32> %masks
}
