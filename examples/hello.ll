; Prints a greeting, and the sum of some signed bytes.
;
;   extant llc examples/hello.ll -o -

target triple = "aarch64-unknown-linux-gnu"

@format = private unnamed_addr constant [22 x i8] c"Hello! The sum is %d\0A\00"
@bytes = internal constant [4 x i8] [i8 100, i8 -128, i8 127, i8 -57]

declare i32 @printf(ptr, ...)

define i32 @sum(ptr %bytes, i32 %count) nounwind {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %new_total, %loop ]
  %index = sext i32 %i to i64
  %address = getelementptr i8, ptr %bytes, i64 %index
  %byte = load i8, ptr %address
  %wide = sext i8 %byte to i32
  %new_total = add i32 %total, %wide
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done

done:
  ret i32 %new_total
}

define i32 @main() nounwind {
  %total = call i32 @sum(ptr @bytes, i32 4)
  call i32 (ptr, ...) @printf(ptr @format, i32 %total)
  ret i32 0
}
