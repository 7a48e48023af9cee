; What people write by hand, and LLVM accepts.
@table = global [4 x i64] [i64 -9223372036854775808, i64 18446744073709551615, i64 0, i64 1]
@wrapped = global [3 x i8] [i8 255, i8 -1, i8 256]
@mixed = global [3 x i64] [i64 1, i64 ptrtoint (ptr @table to i64), i64 undef]
@floats = global [3 x half] [half 1.0, half 0xH7C00, half -0.0]
@short = global { fp128, fp128, x86_fp80, half, double }
  { fp128 0xL0, fp128 0xL00000000000000013FFF, x86_fp80 0xK0, half 0xH1, double 0x1 }
@lane = global i8 extractelement (<2 x i8> <i8 1, i8 2>, i32 1)
@lanes = global <3 x i8> shufflevector (<2 x i8> insertelement (<2 x i8> poison, i8 1, i32 0), <2 x i8> <i8 2, i8 3>,
  <3 x i32> <i32 3, i32 0, i32 2>)
@"" = global ptr @0, !note ! 0
! 0 = ! { }
@spaced = addrspace("G") global i8 0

define <2 x i16> @overloads(i32 %x, i64 %y, <2 x i16> %v) #7 {
  %a = call i32 @llvm.umax(i32 %x, i32 1) #8
  %b = call i64 @llvm.umax(i64 %y, i64 1)
  %c = call <2 x i16> @llvm.umax(<2 x i16> %v, <2 x i16> %v)
  %d = call i64 @llvm.umax(i64 %b, i64 2)
  ret <2 x i16> %c
}

declare <4 x i16> @llvm.arm.neon.vclz.v4i16(<4 x i16>)
declare <4 x i16> @llvm.arm.neon.vqadds.v4i16(<4 x i16>, <4 x i16>)

define <4 x i16> @replaced(<4 x i16> %v) personality i8 7 {
  %zeros = call <4 x i16> @llvm.arm.neon.vclz.v4i16(<4 x i16> %v)
  %sum = call <4 x i16> @llvm.arm.neon.vqadds.v4i16(<4 x i16> %v, <4 x i16> %zeros)
  ret <4 x i16> %sum
}
