; Debug records keep showing the true value, or show none.
; RUN: extant opt -passes=bdce -S %s -o %t.ll && FileCheck %s < %t.ll
; RUN: opt -passes=verify -disable-output %t.ll 2>&1 | count 0

; CHECK-LABEL: @scalars(
; CHECK-NEXT: %wide = zext i8 %x to i32, !dbg
; CHECK-NEXT: #dbg_value(i8 %x, {{.*}}, !DIExpression([[SEXT:DW_OP_LLVM_convert, 8, DW_ATE_signed, DW_OP_LLVM_convert, 32, DW_ATE_signed]], DW_OP_stack_value),
; CHECK-NEXT: %more = add i32 %wide, 5
; CHECK-NEXT: #dbg_value(i8 %x, {{.*}}, !DIExpression([[SEXT]], DW_OP_plus_uconst, 5, DW_OP_stack_value, DW_OP_LLVM_fragment, 0, 16),
; CHECK-NEXT: %sum = add i32 %more, %y
; CHECK-NEXT: #dbg_value(!DIArgList(i8 %x, i32 %y), {{.*}}, !DIExpression(DW_OP_LLVM_arg, 0, [[SEXT]], DW_OP_plus_uconst, 5, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value),
; CHECK-NEXT: %chosen = select
; CHECK-NEXT: #dbg_value(i32 poison,
; CHECK-NEXT: %low = and i32 %chosen, 255
; CHECK-NEXT: #dbg_value(i32 %low, {{.*}}, !DIExpression(),
; CHECK-NEXT: #dbg_value(i32 %y, {{.*}}, !DIExpression(DW_OP_constu, 3, DW_OP_mul, DW_OP_stack_value),
define i32 @scalars(i8 %x, i32 %y, i1 %c) !dbg !3 {
  %wide = sext i8 %x to i32, !dbg !7
    #dbg_value(i32 %wide, !5, !DIExpression(), !7)
  %more = add i32 %wide, 5
    #dbg_value(i32 %more, !5, !DIExpression(DW_OP_LLVM_fragment, 0, 16), !7)
  %sum = add i32 %more, %y
    #dbg_value(i32 %sum, !5, !DIExpression(), !7)
  %chosen = select i1 %c, i32 %sum, i32 %y
    #dbg_value(i32 %chosen, !5, !DIExpression(), !7)
  %low = and i32 %chosen, 255
    #dbg_value(i32 %low, !5, !DIExpression(), !7)
  %unused = mul i32 %y, 3
    #dbg_value(i32 %unused, !5, !DIExpression(), !7)
  ret i32 %low
}

; CHECK-LABEL: @vector(
; CHECK-NEXT: %wide = zext
; CHECK-NEXT: #dbg_value(<2 x i16> poison,
define <2 x i8> @vector(<2 x i8> %x) !dbg !8 {
  %wide = sext <2 x i8> %x to <2 x i16>
    #dbg_value(<2 x i16> %wide, !9, !DIExpression(), !10)
  %low = trunc <2 x i16> %wide to <2 x i8>
  ret <2 x i8> %low
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "scalars", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "v", scope: !3, type: !6)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocation(line: 1, scope: !3)
!8 = distinct !DISubprogram(name: "vector", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!9 = !DILocalVariable(name: "w", scope: !8, type: !6)
!10 = !DILocation(line: 2, scope: !8)
