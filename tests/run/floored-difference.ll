; A saturating subtraction from an extended vector is done in the narrow lanes, whatever the size of what is taken.

define <8 x i16> @slide(<8 x i16> %values, i32 %taken) noinline {
  %first = insertelement <8 x i32> poison, i32 %taken, i64 0
  %all = shufflevector <8 x i32> %first, <8 x i32> poison, <8 x i32> zeroinitializer
  %wide = zext <8 x i16> %values to <8 x i32>
  %less = call <8 x i32> @llvm.usub.sat.v8i32(<8 x i32> %wide, <8 x i32> %all)
  %narrow = trunc <8 x i32> %less to <8 x i16>
  ret <8 x i16> %narrow
}

define i32 @main() {
  %some = call <8 x i16> @slide(<8 x i16> <i16 0, i16 4, i16 5, i16 6, i16 -1, i16 -32768, i16 9, i16 1>, i32 5)
  %none = call <8 x i16> @slide(<8 x i16> splat (i16 -1), i32 65537)
  %errors = xor <8 x i16> %some, <i16 0, i16 0, i16 0, i16 1, i16 -6, i16 32763, i16 4, i16 0>
  %both = or <8 x i16> %errors, %none
  %bits = bitcast <8 x i16> %both to i128
  %is_wrong = icmp ne i128 %bits, 0
  %status = zext i1 %is_wrong to i32
  ret i32 %status
}
