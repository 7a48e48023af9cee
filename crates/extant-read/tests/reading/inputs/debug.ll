; Every debug record, and the nodes that front ends for C, C++ and Rust write.
@counter = global i32 0, !dbg !10

define i32 @f(i32 %a, i32 %b) !dbg !20 {
  %slot = alloca i32, !DIAssignID !30
    #dbg_assign(i1 poison, !22, !DIExpression(), !30, ptr %slot, !DIExpression(DW_OP_plus_uconst, 4), !25)
    #dbg_declare(ptr %slot, !23, !DIExpression(), !25)
    #dbg_value(i32 %sum, !22, !DIExpression(DW_OP_LLVM_convert, 32, DW_ATE_signed, DW_OP_stack_value), !25)
  %sum = add i32 %a, %b, !dbg !26
    #dbg_value(!DIArgList(i32 %a, i32 1), !22, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value, DW_OP_LLVM_fragment, 0, 16), !25)
    #dbg_label(!24, !25)
  ret i32 %sum, !dbg !26
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, producer: "p", isOptimized: true, flags: "-O2", emissionKind: FullDebug, enums: !{!4}, retainedTypes: !{!5, !7, !8}, globals: !{!10}, imports: !{!12}, macros: !{!13}, dwoId: 7, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "a.cpp", directory: "", checksumkind: CSK_MD5, checksum: "000102030405060708090a0b0c0d0e0f")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!4 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "E", scope: !9, baseType: !3, size: 128, flags: DIFlagEnumClass, elements: !{!DIEnumerator(name: "low", value: -3), !DIEnumerator(name: "high", value: 18446744073709551615, isUnsigned: true), !DIEnumerator(name: "wide", value: 340282366920938463463374607431768211455, isUnsigned: true)})
!5 = distinct !DICompositeType(tag: DW_TAG_class_type, name: "C", file: !1, line: 2, size: 64, align: 32, flags: DIFlagTypePassByValue | DIFlagNonTrivial, elements: !{!6, !14}, vtableHolder: !5, templateParams: !{!DITemplateTypeParameter(name: "T", type: !3, defaulted: true), !DITemplateValueParameter(name: "N", type: !3, value: i32 5)}, identifier: "_ZTS1C")
!6 = !DIDerivedType(tag: DW_TAG_member, name: "bits", scope: !5, baseType: !3, size: 3, offset: 35, flags: DIFlagPublic | DIFlagBitField, extraData: i64 32)
!7 = !DICompositeType(tag: DW_TAG_array_type, baseType: !3, elements: !{!DISubrange(count: 0), !DISubrange(count: -1, lowerBound: 0)})
!8 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64, dwarfAddressSpace: 0)
!9 = !DINamespace(name: "inner", scope: null, exportSymbols: true)
!10 = !DIGlobalVariableExpression(var: !11, expr: !DIExpression())
!11 = distinct !DIGlobalVariable(name: "counter", scope: !0, file: !1, line: 1, type: !3, isLocal: false, isDefinition: true, align: 32)
!12 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !0, entity: !9, file: !1, line: 3)
!13 = !DIMacroFile(file: !1, nodes: !{!DIMacro(type: DW_MACINFO_define, line: 1, name: "M", value: "1")})
!14 = !DISubprogram(name: "method", linkageName: "_ZN1C6methodEv", scope: !5, type: !21, containingType: !5, virtualIndex: 0, thisAdjustment: -8, flags: DIFlagProtected | DIFlagPrototyped, spFlags: DISPFlagVirtual)
!20 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 5, type: !21, scopeLine: 6, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !{!22, !24}, keyInstructions: true)
!21 = !DISubroutineType(cc: DW_CC_LLVM_Win64, types: !{null, !3})
!22 = !DILocalVariable(name: "a", arg: 1, scope: !20, file: !1, line: 5, type: !3)
!23 = !DILocalVariable(scope: !20, type: !3, flags: DIFlagArtificial)
!24 = !DILabel(scope: !20, name: "out", file: !1, line: 8, column: 1)
!25 = !DILocation(line: 0, scope: !20)
!26 = !DILocation(line: 7, column: 3, scope: !27, inlinedAt: !29, isImplicitCode: true, atomGroup: 2, atomRank: 1)
!27 = !DILexicalBlockFile(scope: !28, file: !1, discriminator: 0)
!28 = distinct !DILexicalBlock(scope: !20, file: !1, line: 6, column: 2)
!29 = distinct !DILocation(line: 9, scope: !20)
!30 = distinct !DIAssignID()
