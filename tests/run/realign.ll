; A function that realigns the stack may be called with one that is aligned only to a word.

declare void @expect_aligned(ptr, i32)
declare void @check_stack()

define i32 @stated(i32 %lane) alignstack(16) {
  %vector = alloca <4 x i32>, align 16
  call void @llvm.lifetime.start.p0(ptr %vector)
  store <4 x i32> <i32 1, i32 2, i32 3, i32 4>, ptr %vector
  call void @expect_aligned(ptr %vector, i32 16)
  call void @check_stack()
  %loaded = load <4 x i32>, ptr %vector
  call void @llvm.lifetime.end.p0(ptr %vector)
  ; A lane that is chosen at run time goes through a slot of the compiler's own.
  %changed = insertelement <4 x i32> %loaded, i32 10, i32 %lane
  %sum = add <4 x i32> %changed, %loaded
  %total = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %sum)
  ret i32 %total
}

define i32 @implied(i32 %count) "stackrealign" {
  %bytes = alloca i8, i32 %count, align 8
  call void @expect_aligned(ptr %bytes, i32 8)
  call void @check_stack()
  ret i32 %count
}
