; Joining loads or stores is an optimisation, so unoptimised code has single words, as llc's does.
; TARGETS: armv7
; RUN: %llc -O0 %s -o - | FileCheck --check-prefix=SINGLE %s
; RUN: %llc -O2 %s -o - | FileCheck --check-prefix=JOINED %s

; SINGLE-NOT: {{ldm|ldrd}}
; SINGLE-COUNT-2: ldr r
; JOINED: {{ldm|ldrd}}
define i64 @read(i32 %unused, i32 %also_unused, ptr %from) {
  %value = load i64, ptr %from, align 8
  ret i64 %value
}
