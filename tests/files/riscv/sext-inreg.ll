; G_SEXT_INREG is legal from 32 bits, and from 8 and 16 with Zbb. Any other becomes shifts.
; TARGETS: riscv64
; RUN: %llc %s -stop-after=combine-legal -o - | FileCheck %s --check-prefixes=CHECK,BASE
; RUN: %llc %s -mattr=+zbb -stop-after=combine-legal -o - | FileCheck %s --check-prefixes=CHECK,ZBB
; RUN: %llc %s -mattr=+zbb -o - | FileCheck %s --check-prefix=CODE

; CHECK-LABEL: from_32
; CHECK: G_SEXT_INREG {{.*}}#32
; CODE: sext.w a0, a0
define i64 @from_32(i64 %a) {
  %raised = shl i64 %a, 32
  %extended = ashr i64 %raised, 32
  ret i64 %extended
}

; CHECK-LABEL: from_16
; BASE: G_SHL
; BASE-NEXT: G_ASHR
; ZBB: G_SEXT_INREG {{.*}}#16
; CODE: sext.h a0, a0
define i64 @from_16(i16 %a) {
  %extended = sext i16 %a to i64
  ret i64 %extended
}

; CHECK-LABEL: from_8
; BASE: G_SHL
; BASE-NEXT: G_ASHR
; ZBB: G_SEXT_INREG {{.*}}#8
; CODE: sext.b a0, a0
define i64 @from_8(i8 %a) {
  %extended = sext i8 %a to i64
  ret i64 %extended
}

; CHECK-LABEL: from_5
; CHECK: G_SHL
; CHECK-NEXT: G_ASHR
define i64 @from_5(i5 %a) {
  %extended = sext i5 %a to i64
  ret i64 %extended
}
