; The room for stack arguments moves with each `alloca`, so its address must be found afresh for each call.

@object = constant { [99 x i64], i64 } { [99 x i64] zeroinitializer, i64 7 }

define i64 @take(ptr byval([100 x i64]) %copy) noinline {
  %last = getelementptr i64, ptr %copy, i32 99
  %value = load i64, ptr %last
  store volatile i64 0, ptr %last
  ret i64 %value
}

define i32 @main() {
entry:
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %total = phi i64 [ 0, %entry ], [ %sum, %loop ]
  %fresh = alloca [3000 x i8]
  store volatile i8 1, ptr %fresh
  %value = call i64 @take(ptr byval([100 x i64]) @object)
  %sum = add i64 %total, %value
  %next = add i32 %round, 1
  %done = icmp eq i32 %next, 10
  br i1 %done, label %exit, label %loop
exit:
  %wrong = icmp ne i64 %sum, 70
  %code = zext i1 %wrong to i32
  ret i32 %code
}
