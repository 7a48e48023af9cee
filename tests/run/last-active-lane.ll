; llc's targets disagree about this intrinsic, so the answers are spelled out.

define i16 @last_positive(<4 x i16> %lanes) noinline {
  %mask = icmp sgt <4 x i16> %lanes, zeroinitializer
  %last = call i16 @llvm.experimental.vector.extract.last.active.v4i16(<4 x i16> %lanes, <4 x i1> %mask, i16 99)
  ret i16 %last
}

define i32 @main() {
  %some = call i16 @last_positive(<4 x i16> <i16 1, i16 -2, i16 3, i16 -4>)
  %none = call i16 @last_positive(<4 x i16> zeroinitializer)
  %first_is_wrong = icmp ne i16 %some, 3
  %second_is_wrong = icmp ne i16 %none, 99
  %fails = or i1 %first_is_wrong, %second_is_wrong
  %status = zext i1 %fails to i32
  ret i32 %status
}
