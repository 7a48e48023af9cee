; Accumulators of one register: one takes distances of bytes, and another of the same type takes products.

@a = global <8 x i8> <i8 0, i8 255, i8 7, i8 100, i8 9, i8 9, i8 200, i8 1>
@b = global <8 x i8> <i8 255, i8 0, i8 9, i8 50, i8 9, i8 10, i8 0, i8 3>

define i32 @main() {
entry:
  br label %loop
loop:
  %offset = phi i32 [ 0, %entry ], [ %next, %loop ]
  %distances = phi <4 x i32> [ <i32 1, i32 2, i32 3, i32 4>, %entry ], [ %more_distances, %loop ]
  %products = phi <4 x i32> [ zeroinitializer, %entry ], [ %more_products, %loop ]
  %in_a = getelementptr i8, ptr @a, i32 %offset
  %in_b = getelementptr i8, ptr @b, i32 %offset
  %x = load volatile <4 x i8>, ptr %in_a
  %y = load volatile <4 x i8>, ptr %in_b
  %wide_x = zext <4 x i8> %x to <4 x i32>
  %wide_y = zext <4 x i8> %y to <4 x i32>
  %difference = sub nsw <4 x i32> %wide_x, %wide_y
  %distance = call <4 x i32> @llvm.abs.v4i32(<4 x i32> %difference, i1 true)
  %more_distances = add <4 x i32> %distances, %distance
  %halves = load volatile <4 x i16>, ptr @b
  %wide_halves = sext <4 x i16> %halves to <4 x i32>
  %square = mul nsw <4 x i32> %wide_halves, %wide_halves
  %more_products = add <4 x i32> %products, %square
  %next = add i32 %offset, 4
  %again = icmp ult i32 %next, 8
  br i1 %again, label %loop, label %done
done:
  %first = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %more_distances)
  %second = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %more_products)
  %wrong_first = icmp ne i32 %first, 775
  %wrong_second = icmp ne i32 %second, 342650182
  %wrong = or i1 %wrong_first, %wrong_second
  %status = zext i1 %wrong to i32
  ret i32 %status
}
