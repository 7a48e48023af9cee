; Several indirect branches in one function. Each reaches only some of the targets, so `%tripled` and `%wide`
; dominate their uses only along the edges that the IR has.

@program = constant [7 x ptr] [
  ptr blockaddress(@run, %triple), ptr blockaddress(@run, %add), ptr blockaddress(@run, %step),
  ptr blockaddress(@run, %step), ptr blockaddress(@run, %triple), ptr blockaddress(@run, %subtract),
  ptr blockaddress(@run, %stop)]

define i32 @run(i32 %start) {
entry:
  %first = load volatile ptr, ptr @program
  indirectbr ptr %first, [label %triple, label %step]

triple:
  %triple.at = phi ptr [ @program, %entry ], [ %step.next, %step ], [ %join.next, %join ]
  %triple.in = phi i32 [ %start, %entry ], [ %stepped, %step ], [ %joined, %join ]
  %tripled = mul i32 %triple.in, 3
  %wide = zext i32 %triple.in to i96
  %triple.next = getelementptr ptr, ptr %triple.at, i32 1
  %triple.target = load ptr, ptr %triple.next
  indirectbr ptr %triple.target, [label %add, label %subtract, label %add]

add:
  %sum = add i32 %tripled, %triple.in
  br label %join

subtract:
  %narrow = trunc i96 %wide to i32
  %difference = sub i32 %tripled, %narrow
  br label %join

join:
  %joined = phi i32 [ %sum, %add ], [ %difference, %subtract ]
  %join.next = getelementptr ptr, ptr %triple.next, i32 1
  %join.target = load ptr, ptr %join.next
  indirectbr ptr %join.target, [label %triple, label %step, label %stop]

step:
  %step.at = phi ptr [ @program, %entry ], [ %step.next, %step ], [ %join.next, %join ]
  %step.in = phi i32 [ 0, %entry ], [ %stepped, %step ], [ %joined, %join ]
  %stepped = add i32 %step.in, 1
  %step.next = getelementptr ptr, ptr %step.at, i32 1
  %step.target = load ptr, ptr %step.next
  indirectbr ptr %step.target, [label %triple, label %step]

stop:
  ret i32 %joined
}

define i32 @main() {
  %result = call i32 @run(i32 5)
  %wrong = icmp ne i32 %result, 44
  %code = zext i1 %wrong to i32
  ret i32 %code
}
