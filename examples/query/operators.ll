; The operators of a small database. Each takes and gives 64-bit values, whatever the columns' types.
; A real engine would write these in C, and ship what `clang -O2 -emit-llvm` makes of them.

%row = type { i8, i8, i16, i32 }

@overflows = internal global i64 0

define i64 @column_discount(ptr %row) nounwind {
  %value = load i8, ptr %row
  %wide = sext i8 %value to i64
  ret i64 %wide
}

define i64 @column_quantity(ptr %row) nounwind {
  %field = getelementptr inbounds %row, ptr %row, i32 0, i32 2
  %value = load i16, ptr %field
  %wide = zext i16 %value to i64
  ret i64 %wide
}

define i64 @column_price(ptr %row) nounwind {
  %field = getelementptr inbounds %row, ptr %row, i32 0, i32 3
  %value = load i32, ptr %field
  %wide = sext i32 %value to i64
  ret i64 %wide
}

define i64 @operator_less(i64 %a, i64 %b) nounwind {
  %is_less = icmp slt i64 %a, %b
  %truth = zext i1 %is_less to i64
  ret i64 %truth
}

define i64 @operator_and(i64 %a, i64 %b) nounwind {
  %both = and i64 %a, %b
  ret i64 %both
}

define i64 @operator_plus(i64 %a, i64 %b) nounwind {
  %outcome = call { i64, i1 } @llvm.sadd.with.overflow.i64(i64 %a, i64 %b)
  %sum = call i64 @checked({ i64, i1 } %outcome)
  ret i64 %sum
}

define i64 @operator_times(i64 %a, i64 %b) nounwind {
  %outcome = call { i64, i1 } @llvm.smul.with.overflow.i64(i64 %a, i64 %b)
  %product = call i64 @checked({ i64, i1 } %outcome)
  ret i64 %product
}

define internal i64 @checked({ i64, i1 } %outcome) nounwind {
  %has_overflowed = extractvalue { i64, i1 } %outcome, 1
  br i1 %has_overflowed, label %report, label %done
report:
  call void @count_overflow()
  br label %done
done:
  %value = extractvalue { i64, i1 } %outcome, 0
  ret i64 %value
}

; This is not inlined. The engine compiles it once, for all queries.
define internal void @count_overflow() cold noinline nounwind {
  atomicrmw add ptr @overflows, i64 1 monotonic
  ret void
}

define i64 @overflow_count() nounwind {
  %count = load atomic i64, ptr @overflows monotonic, align 8
  ret i64 %count
}

declare { i64, i1 } @llvm.sadd.with.overflow.i64(i64, i64)
declare { i64, i1 } @llvm.smul.with.overflow.i64(i64, i64)
