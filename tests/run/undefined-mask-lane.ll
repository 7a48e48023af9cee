; An undefined lane of a mask is true or false, whatever its register held: a `select` never mixes its inputs' bits.

define <4 x i32> @choose(<4 x i32> %a, <4 x i32> %b, i32 %dirt, float %more) noinline {
  %less = icmp slt <4 x i32> %a, %b
  %mask = insertelement <4 x i1> %less, i1 undef, i32 1
  %chosen = select <4 x i1> %mask, <4 x i32> %a, <4 x i32> %b
  ret <4 x i32> %chosen
}

define i32 @main() {
  %chosen = call <4 x i32> @choose(<4 x i32> zeroinitializer, <4 x i32> splat (i32 -1), i32 12345, float 1.5)
  %frozen = freeze <4 x i32> %chosen
  %lane = extractelement <4 x i32> %frozen, i32 1
  %next = add i32 %lane, 1
  %is_mixed = icmp ugt i32 %next, 1
  %status = zext i1 %is_mixed to i32
  ret i32 %status
}
