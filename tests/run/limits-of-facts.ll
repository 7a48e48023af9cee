; Things that hold only in one place, or only for a loop that runs to its bound.

; The branch shows that %wide is small, but the sum is also used where it is not.
define i64 @sum_above_a_branch(i64 %wide, ptr %out) noinline {
  %narrow = trunc i64 %wide to i32
  %sum = add nsw i32 %narrow, 1
  %is_small = icmp ult i64 %wide, 100
  br i1 %is_small, label %small, label %end
small:
  %first = sext i32 %sum to i64
  store i64 %first, ptr %out
  br label %end
end:
  %second = sext i32 %sum to i64
  ret i64 %second
}

; It goes on only while the counter equals the bound. An address at the bound may wrap around to one that is reached.
define void @loop_while_equal(ptr %array, i64 %bound) noinline {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr i32, ptr %array, i64 %index
  store i32 7, ptr %element
  %next = add i64 %index, 1
  %is_bound = icmp eq i64 %next, %bound
  br i1 %is_bound, label %loop, label %end
end:
  ret void
}

define i32 @main() {
  %memory = alloca i64
  %sum = call i64 @sum_above_a_branch(i64 u0x500000002, ptr %memory)
  %sum_is_right = icmp eq i64 %sum, 3

  store i64 0, ptr %memory
  call void @loop_while_equal(ptr %memory, i64 u0x4000000000000001)
  %stored = load i64, ptr %memory
  %loop_is_right = icmp eq i64 %stored, 7

  %passes = and i1 %sum_is_right, %loop_is_right
  %status = select i1 %passes, i32 0, i32 1
  ret i32 %status
}
