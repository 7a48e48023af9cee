; Extensions move into loads, through freezes and across blocks, with one kind for all users.
; TARGETS: aarch64
; RUN: %llc %s -stop-after=combine -o - | FileCheck %s --check-prefix=MIR
; RUN: %llc %s -o - | FileCheck %s --implicit-check-not='{{sxt|uxt|bfx|and.w|and.x|mov}}'

; MIR-LABEL: @two_products
; MIR: [[LOAD:%[0-9]+]]:i32 = G_ZEXTLOAD {{.*}} bytes 1
; MIR-NEXT: [[FROZEN:%[0-9]+]]:i32 = G_FREEZE [[LOAD]]
; MIR-NEXT: [[WIDE:%[0-9]+]]:i32 = G_ASSERT_ZEXT [[FROZEN]], #8
; MIR-NEXT: G_MUL [[WIDE]]
; MIR-NEXT: G_MUL [[WIDE]]
; CHECK-LABEL: two_products:
; CHECK: ldrb
define i32 @two_products(ptr %p, i32 %a, i32 %b) {
  %byte = load i8, ptr %p
  %frozen = freeze i8 %byte
  %x = zext i8 %frozen to i32
  %y = zext i8 %frozen to i32
  %m = mul i32 %x, %a
  %n = mul i32 %y, %b
  %r = xor i32 %m, %n
  ret i32 %r
}

; A store in between is no obstacle, and the narrow users read the wide value.
; MIR-LABEL: @compared_and_stored
; MIR: :i64 = G_SEXTLOAD {{.*}} bytes 2
; MIR: [[WIDE:%[0-9]+]]:i64 = G_ASSERT_SEXT {{.*}}, #16
; MIR: G_ICMP ult, [[WIDE]], i64 200
; CHECK-LABEL: compared_and_stored:
; CHECK: ldrsh x
define i64 @compared_and_stored(ptr %p, ptr %q) {
  %half = load i16, ptr %p
  %frozen = freeze i16 %half
  store i16 %frozen, ptr %q
  %small = icmp ult i16 %frozen, 200
  br i1 %small, label %wide, label %never
wide:
  %r = sext i16 %frozen to i64
  ret i64 %r
never:
  call void @stop()
  unreachable
}

declare void @stop()

; MIR-LABEL: @vector
; MIR: :<4 x i32> = G_ZEXTLOAD {{.*}} bytes 8
; MIR-NEXT: G_FREEZE
; MIR-NEXT: [[WIDE:%[0-9]+]]:<4 x i32> = G_ASSERT_ZEXT {{.*}}, #16
; MIR: G_ICMP ne, [[WIDE]]
; CHECK-LABEL: vector:
; CHECK: ushll
; CHECK-NOT: shll
; CHECK: ret
define <4 x i32> @vector(ptr %p, ptr %q) {
  %v = load <4 x i16>, ptr %p
  %frozen = freeze <4 x i16> %v
  %wide = zext <4 x i16> %frozen to <4 x i32>
  store <4 x i32> %wide, ptr %q
  %some = icmp ne <4 x i16> %frozen, zeroinitializer
  %mask = sext <4 x i1> %some to <4 x i32>
  ret <4 x i32> %mask
}
