; What LLVM 14 and its elders wrote.
%node = type { %node*, void (%node*, i32)*, i8 addrspace(1)* }
%number = type i32

@head = global %node zeroinitializer
@text = constant [2 x i8] c"a\00"
@start = global i8* getelementptr inbounds ([2 x i8], [2 x i8]* @text, i64 0, i64 0)
@raw = global i8* bitcast (%node* @head to i8*)

declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture)
declare void @llvm.memcpy.p0i8.p0i8.i64(i8* nocapture, i8* nocapture readonly, i64, i1)
declare <2 x i32> @llvm.masked.load.v2i32.p0v2i32(<2 x i32>*, i32, <2 x i1>, <2 x i32>)
declare i32 @llvm.ctlz.i32(i32)
declare i32 @llvm.experimental.vector.reduce.add.v2i32(<2 x i32>)
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare i32 @peek(i8* nocapture) argmemonly readonly

define %number @f(<2 x i32>* %p, <2 x i1> %mask) #0 !dbg !3 {
  %slot = alloca i8
  call void @llvm.lifetime.start.p0i8(i64 1, i8* nonnull %slot)
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %slot, i8* %slot, i64 1, i1 false)
  %lanes = call <2 x i32> @llvm.masked.load.v2i32.p0v2i32(<2 x i32>* %p, i32 4, <2 x i1> %mask, <2 x i32> undef)
  %sum = call i32 @llvm.experimental.vector.reduce.add.v2i32(<2 x i32> %lanes)
  call void @llvm.dbg.value(metadata i32 %sum, metadata !4, metadata !DIExpression()), !dbg !5
  %zeros = call i32 @llvm.ctlz.i32(i32 %sum)
  ret i32 %zeros
}

attributes #0 = { inaccessiblememonly nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "old.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, isLocal: false, isDefinition: true, unit: !0)
!4 = !DILocalVariable(name: "sum", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
