; A vector that turns out to be constant only after legalization keeps its signs through several extensions.

define i32 @main() {
entry:
  %memory = alloca <4 x i32>
  store <4 x i32> zeroinitializer, ptr %memory
  %byte = load volatile i8, ptr %memory
  %wide = zext i8 %byte to i32
  %never = icmp eq i32 %wide, 1000
  br i1 %never, label %other, label %end
other:
  %loaded = load volatile <4 x i8>, ptr %memory
  br label %end
end:
  %bytes = phi <4 x i8> [ splat (i8 -64), %entry ], [ %loaded, %other ]
  %extended = sext <4 x i8> %bytes to <4 x i32>
  store volatile <4 x i32> %extended, ptr %memory
  %lane = load volatile i32, ptr %memory
  %is_wrong = icmp ne i32 %lane, -64
  %status = zext i1 %is_wrong to i32
  ret i32 %status
}
