; TARGETS: aarch64
; RUN: extant explain -mtriple=%triple %s | FileCheck %s
; RUN: extant explain -mtriple=%triple %s --function folded --format json | FileCheck %s --check-prefix=JSON
; RUN: not extant explain -mtriple=%triple %s --function absent 2>&1 | FileCheck %s --check-prefix=ABSENT
; ABSENT: defines no function `absent`

; Those that cost something come first, the most frequent at the top.
; CHECK: @kept: %hot = sext i16 to i64 ({{.*}}explain.ll:[[@LINE+12]], kept.c:7)
; CHECK-NEXT: kept as SBFX for store
; CHECK: remove-extensions: that user reads bits 16-63
; CHECK-NEXT: @kept: %cold = zext i8 to i64
; CHECK-NEXT: kept as AND_IMM for ret
define i64 @kept(i8 %x, ptr %out) !dbg !3 {
entry:
  %cold = zext i8 %x to i64
  br label %loop
loop:
  %word = load volatile i32, ptr %out
  %half = trunc i32 %word to i16
  %hot = sext i16 %half to i64, !dbg !4
  store volatile i64 %hot, ptr %out
  %again = icmp ne i32 %word, 0
  br i1 %again, label %loop, label %done
done:
  ret i64 %cold
}

; CHECK: @folded: %index = sext i32 to i64
; CHECK-NEXT: folded into LDRS_W for %byte = load
; CHECK: @folded: %r = sext i8 to i32
; CHECK-NEXT: folded into %byte = load
; JSON: "fate": "folded"
; JSON: "totals": {
; JSON-DAG: "folded": 2
; JSON-DAG: "kept": 0
define i32 @folded(ptr %p, i32 %i) {
  %index = sext i32 %i to i64
  %q = getelementptr i8, ptr %p, i64 %index
  %byte = load i8, ptr %q
  %r = sext i8 %byte to i32
  ret i32 %r
}

; CHECK: @removed: %r = zext i32 to i64
; CHECK-NEXT: removed
; CHECK-NEXT: remove-extensions: its operand is zero from bit 32 up
define i64 @removed(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  %r = zext i32 %sum to i64
  ret i64 %r
}

; CHECK: @unread: %wide = sext i32 to i64
; CHECK-NEXT: removed
; CHECK-NEXT: bdce: became a zext, since its users read only bits 0-23
; CHECK: combine-legal: its users read only bits 0-23
define i64 @unread(i32 %x) {
  %wide = sext i32 %x to i64
  %r = shl i64 %wide, 40
  ret i64 %r
}

; CHECK: extensions: 6 (2 kept, 0 converted, 2 folded, 2 removed)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "kept.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "kept", file: !1, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 7, scope: !3)
!5 = !DISubroutineType(types: !{})
