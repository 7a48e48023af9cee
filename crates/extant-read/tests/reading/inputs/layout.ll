; Unusual but valid layout. A stray } or " or { in a comment means nothing, nor does blockaddress(@f, %0).
attributes #7 = { nounwind } !named = !{!4000000000} !4000000000 = !{!"}"}
define { i32, i8 } @f(i32, i32 %5) #7 { ; } define void @decoy() {
%9 = add i32 %0, %5 /* } " ;
*/ br label %20 20: call void asm "} ; \22", ""() ; " @llvm.trap()
  %v = call <2 x i8> @llvm.ctpop.v2i8(<2 x i8> <i8 1, i8 2>)
  %"a}" = call i32 @llvm.smax.i32(i32 %9, i32 u0xFF)
  add i32 %"a}", s0xF
  ret { i32, i8 } { i32 4294967295, i8 -1 } } @g
=
global [2x i8] [i8 104, i8 105] define void
@h(
) align 4 cold { unreachable }
