; Shapes in which an extension, or a move beside one, can go.
; RUN: extant llc -mtriple=x86_64 %s -o - | FileCheck %s --check-prefix=X86
; RUN: extant llc -mtriple=aarch64 %s -o - | FileCheck %s --check-prefix=A64
; RUN: extant llc -mtriple=armv7 -mattr=+neon %s -o - | FileCheck %s --check-prefix=ARM
; RUN: extant llc -mtriple=riscv64 %s -o - | FileCheck %s --check-prefix=RV

; X86-LABEL: scaled_field:
; X86: shrl $3,
; X86-NEXT: andl $4080,
define ptr @scaled_field(ptr %base, i32 %word) {
  %moved = lshr i32 %word, 7
  %field = and i32 %moved, 255
  %index = zext nneg i32 %field to i64
  %at = getelementptr i128, ptr %base, i64 %index
  ret ptr %at
}

; X86-LABEL: condition:
; X86: xorl %eax, %eax
; X86-NEXT: cmpq
; X86-NEXT: setl %al
; X86-NEXT: retq
define i32 @condition(i64 %a, i64 %b) {
  %less = icmp slt i64 %a, %b
  %r = zext i1 %less to i32
  ret i32 %r
}

; X86-LABEL: mixed_signs:
; X86-NOT: set
; X86: shrq $63,
; A64-LABEL: mixed_signs:
; A64: cset
define i32 @mixed_signs(i32 %s, i32 %u) {
  %a = sext i32 %s to i128
  %b = zext i32 %u to i128
  %above = icmp sgt i128 %a, %b
  %r = zext i1 %above to i32
  ret i32 %r
}

; X86-LABEL: odd_width:
; X86-NOT: shl
; X86: retq
define i64 @odd_width(i16 %a, i16 %b) {
  %x = sext i16 %a to i48
  %y = sext i16 %b to i48
  %product = mul i48 %x, %y
  %r = sext i48 %product to i64
  ret i64 %r
}

; A64-LABEL: odd_promise:
; A64: add w0, w0, w1
; A64-NEXT: ret
define i32 @odd_promise(i32 %a, i32 %b) {
  %x = trunc nuw i32 %a to i20
  %y = trunc nuw i32 %b to i20
  %sum = add nuw i20 %x, %y
  %r = zext i20 %sum to i32
  ret i32 %r
}

; A64-LABEL: sign_then_zeros:
; A64: ldrb
; A64-NOT: #0xff
; A64: .size
define i64 @sign_then_zeros(ptr %p, ptr %table) {
  %byte = load i8, ptr %p
  %is_ascii = icmp sgt i8 %byte, -1
  br i1 %is_ascii, label %ascii, label %other
ascii:
  %index = zext nneg i8 %byte to i64
  %at = getelementptr i64, ptr %table, i64 %index
  %entry = load i64, ptr %at
  ret i64 %entry
other:
  %r = zext i8 %byte to i64
  ret i64 %r
}

; RV-LABEL: dispatch:
; RV: lbu
; RV-NOT: andi
; RV: ret
define ptr @dispatch(ptr %code, ptr %table) {
  %word = load i32, ptr %code
  %opcode = and i32 %word, 255
  %index = zext nneg i32 %opcode to i64
  %at = getelementptr ptr, ptr %table, i64 %index
  ret ptr %at
}

; RV-LABEL: descent:
; RV-NOT: {{^}} j
; RV: mv
; RV-NEXT: lbu
; RV: bltu
define ptr @descent(ptr %start) {
entry:
  br label %loop
loop:
  %last = phi i8 [ -1, %entry ], [ %byte, %loop ]
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %byte = load i8, ptr %p
  %next = getelementptr i8, ptr %p, i32 1
  %falls = icmp ult i8 %byte, %last
  br i1 %falls, label %loop, label %done
done:
  ret ptr %next
}

; ARM-LABEL: halve_floats:
; ARM: vldmia r{{[0-9]+}}!, {s{{[0-9]+}}}
; ARM: vstmia r{{[0-9]+}}!, {s{{[0-9]+}}}
define void @halve_floats(ptr %to, ptr %from, ptr %end) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %from, %entry ], [ %p.next, %loop ]
  %q = phi ptr [ %to, %entry ], [ %q.next, %loop ]
  %x = load float, ptr %p
  %half = fmul float %x, 0.5
  store float %half, ptr %q
  %p.next = getelementptr float, ptr %p, i32 1
  %q.next = getelementptr float, ptr %q, i32 1
  %more = icmp ne ptr %p.next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A64-LABEL: negative_weight:
; A64: umlsl
; ARM-LABEL: negative_weight:
; ARM: vmlsl.u8
define <8 x i16> @negative_weight(<8 x i16> %sum, <8 x i8> %a) {
  %wide = zext <8 x i8> %a to <8 x i16>
  %product = mul <8 x i16> %wide, splat (i16 -7)
  %r = add <8 x i16> %sum, %product
  ret <8 x i16> %r
}

; A64-LABEL: rounded_sum:
; A64: rshrn
define <8 x i8> @rounded_sum(<8 x i16> %a, <8 x i16> %b, <8 x i16> %c) {
  %first = add <8 x i16> %a, splat (i16 2)
  %second = add <8 x i16> %first, %b
  %sum = add <8 x i16> %second, %c
  %mean = lshr <8 x i16> %sum, splat (i16 2)
  %r = trunc <8 x i16> %mean to <8 x i8>
  ret <8 x i8> %r
}
