; Loads are narrowed and extended, unless they must keep their width; constant stores merge.
; TARGETS: aarch64
; RUN: %llc %s -o - | FileCheck %s

; CHECK-LABEL: top_byte:
; CHECK: ldrb w0, [x0, #3]
; CHECK-NEXT: ret
define i32 @top_byte(ptr %p) {
  %word = load i32, ptr %p
  %r = lshr i32 %word, 24
  ret i32 %r
}

; CHECK-LABEL: volatile_word:
; CHECK: ldr w
; CHECK-NEXT: and
define i32 @volatile_word(ptr %p) {
  %word = load volatile i32, ptr %p
  %r = and i32 %word, 255
  ret i32 %r
}

; CHECK-LABEL: atomic_word:
; CHECK: ldr w
; CHECK-NEXT: and
define i32 @atomic_word(ptr %p) {
  %word = load atomic i32, ptr %p monotonic, align 4
  %r = and i32 %word, 255
  ret i32 %r
}

; CHECK-LABEL: volatile_byte:
; CHECK: ldrsb x0, [x0]
; CHECK-NEXT: ret
define i64 @volatile_byte(ptr %p) {
  %byte = load volatile i8, ptr %p
  %frozen = freeze i8 %byte
  %r = sext i8 %frozen to i64
  ret i64 %r
}

; The extension in the loop wins the load.
; CHECK-LABEL: hotter_user:
; CHECK: ldrsb
define i32 @hotter_user(ptr %p, ptr %q) {
entry:
  %byte = load i8, ptr %p
  br label %loop
loop:
  %signed = sext i8 %byte to i32
  %next = load volatile i32, ptr %q
  %product = mul i32 %next, %signed
  %again = icmp ne i32 %product, 7
  br i1 %again, label %loop, label %done
done:
  %unsigned = zext i8 %byte to i32
  ret i32 %unsigned
}

; CHECK-LABEL: neighbours:
; CHECK: mov{{z?}} [[BOTH:w[0-9]+]], #513
; CHECK-NEXT: strh [[BOTH]], [x0]
; CHECK-NEXT: ret
define void @neighbours(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  store i8 2, ptr %q
  store i8 1, ptr %p
  ret void
}

; CHECK-LABEL: read_between:
; CHECK: strb
; CHECK: ldrb
; CHECK: strb
define i8 @read_between(ptr %p, ptr %other) {
  %q = getelementptr i8, ptr %p, i64 1
  store i8 0, ptr %p
  %r = load i8, ptr %other
  store i8 0, ptr %q
  ret i8 %r
}
