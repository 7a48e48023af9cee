; Initializers have the bytes and the relocations that llc gives them.
; RUN: %llc -filetype=obj %s -o ours.o && llc -mtriple=%triple -filetype=obj %s -o theirs.o
; RUN: for side in ours theirs; do ld.lld -e 0 -N -Tdata=0x1000000 $side.o -o $side; \
; RUN:   llvm-objdump -s -j .data $side | tail -n +4 > $side.txt; done
; RUN: test -s ours.txt && diff ours.txt theirs.txt

%padded = type { i8, i64, i16 }

@integers = global { i1, i8, i24, i33, i64, i100, i128 } { i1 true, i8 -1, i24 -2, i33 -3, i64 -4, i100 -5, i128 -6 }
@floats = global { half, float, double, fp128 } { half 1.0, float -0.0, double 3.5, fp128 0xL00000000000000013FFF000000000000 }
@structures = global [2 x %padded] [%padded { i8 1, i64 2, i16 3 }, %padded zeroinitializer]
@packed = global <{ i8, ptr, i32 }> <{ i8 1, ptr @floats, i32 2 }>
@text = global [9 x i8] c"\22\5C\0A\FF7\001\09\00"
@vectors = global { <3 x i16>, <4 x float>, <2 x ptr> } { <3 x i16> <i16 1, i16 0, i16 3>, <4 x float> splat (float 2.0), <2 x ptr> <ptr @text, ptr null> }
@bits = global <11 x i1> <i1 1, i1 0, i1 1, i1 1, i1 0, i1 0, i1 0, i1 0, i1 0, i1 1, i1 1>
@odd_lanes = global <3 x i12> <i12 1, i12 -1, i12 5>
@gap = global { ptr, [1000 x i8], ptr, [1000 x i8] } { ptr @gap, [1000 x i8] zeroinitializer, ptr @bits, [1000 x i8] undef }
@addresses = global [4 x ptr] [
  ptr getelementptr ([2 x %padded], ptr @structures, i32 0, i32 1, i32 2),
  ptr getelementptr (i32, ptr @text, i8 -1),
  ptr inttoptr (i64 4096 to ptr),
  ptr getelementptr (%padded, ptr null, i32 1)]
@relative = global [2 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr @text to i64), i64 ptrtoint (ptr @relative to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr @gap to i64), i64 ptrtoint (ptr getelementptr (i8, ptr @relative, i64 4) to i64)) to i32)]
@truncated = global i32 add (i32 ptrtoint (ptr @text to i32), i32 3)
