; Poison may cross a call without the extension that its attribute asks for. Once frozen, it must fit its type again.

define i64 @frozen_argument(i8 zeroext %byte) noinline {
  %frozen = freeze i8 %byte
  %wide = zext i8 %frozen to i64
  ret i64 %wide
}

define signext i16 @poison_result(i32 %word) noinline {
  %poison = trunc nsw i32 %word to i16
  ret i16 %poison
}

define i64 @frozen_conversion(float %number) noinline {
  %poison = fptoui float %number to i8
  %frozen = freeze i8 %poison
  %wide = zext i8 %frozen to i64
  ret i64 %wide
}

define i64 @frozen_sum(ptr %bytes) noinline {
  %byte = load volatile i8, ptr %bytes
  %masked = and i8 %byte, -2
  %poison = add nuw i8 %masked, %masked
  %frozen = freeze i8 %poison
  %wide = zext i8 %frozen to i64
  ret i64 %wide
}

@large = global i32 u0x12345f0

define i32 @main() {
  %large = load volatile i32, ptr @large
  %poison = trunc nuw i32 %large to i8
  %argument = call i64 @frozen_argument(i8 zeroext %poison)
  %conversion = call i64 @frozen_conversion(float 1000.0)
  %sum = call i64 @frozen_sum(ptr @large)
  %some = or i64 %argument, %conversion
  %all = or i64 %some, %sum
  %bytes_fit = icmp ult i64 %all, 256

  %result = call signext i16 @poison_result(i32 %large)
  %frozen = freeze i16 %result
  %signed = sext i16 %frozen to i32
  %slot = alloca i32
  store volatile i32 %signed, ptr %slot
  %stored = load volatile i32, ptr %slot
  %moved = add i32 %stored, 32768
  %result_fits = icmp ult i32 %moved, 65536

  %passes = and i1 %bytes_fit, %result_fits
  %status = select i1 %passes, i32 0, i32 1
  ret i32 %status
}
