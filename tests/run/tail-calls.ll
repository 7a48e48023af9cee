; Each of these recursions is too deep for the stack unless its call is a jump.

%pair = type { i32, [20 x i32] }

@next = global ptr @indirect

; Eleven arguments rotate, so those on the stack overwrite each other's places.
define i32 @rotate(i32 %n, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g, i32 %h, i32 %i, i32 %j, i32 %k) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %exit, label %again
again:
  %m = sub i32 %n, 1
  %r = musttail call i32 @rotate(i32 %m, i32 %k, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g, i32 %h, i32 %i, i32 %j)
  ret i32 %r
exit:
  %tens = mul i32 %j, 100
  %sum = add i32 %tens, %k
  ret i32 %sum
}

define i32 @swap(i32 %n, ptr byval(%pair) %a, ptr byval(%pair) %b) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %exit, label %again
again:
  %m = sub i32 %n, 1
  %r = musttail call i32 @swap(i32 %m, ptr byval(%pair) %b, ptr byval(%pair) %a)
  ret i32 %r
exit:
  %last = getelementptr %pair, ptr %b, i32 0, i32 1, i32 19
  %x = load i32, ptr %a
  %y = load i32, ptr %last
  %difference = sub i32 %x, %y
  ret i32 %difference
}

; The return is shared with another path.
define i32 @indirect(i32 %n, i32 %total) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %exit, label %again
again:
  %m = sub i32 %n, 1
  %more = add i32 %total, 2
  %callee = load volatile ptr, ptr @next
  %r = tail call i32 %callee(i32 %m, i32 %more)
  br label %exit
exit:
  %result = phi i32 [ %total, %entry ], [ %r, %again ]
  ret i32 %result
}

; The result does not fit in registers.
define [12 x i64] @large(i32 %n) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %exit, label %again
again:
  %m = sub i32 %n, 1
  %r = musttail call [12 x i64] @large(i32 %m)
  ret [12 x i64] %r
exit:
  %value = insertvalue [12 x i64] zeroinitializer, i64 9, 11
  ret [12 x i64] %value
}

; Unnamed arguments pass through untouched.
define double @thunk(i32 %n, ...) {
  %m = add i32 %n, 1
  %r = musttail call double (i32, ...) @sum(i32 %m, ...)
  ret double %r
}

; Adds `n` pairs of an integer and a double.
define double @sum(i32 %n, ...) {
entry:
  %list = alloca [32 x i8], align 8
  call void @llvm.va_start.p0(ptr %list)
  br label %loop
loop:
  %left = phi i32 [ %n, %entry ], [ %fewer, %loop ]
  %total = phi double [ 0.0, %entry ], [ %more, %loop ]
  %integer = va_arg ptr %list, i32
  %fraction = va_arg ptr %list, double
  %whole = sitofp i32 %integer to double
  %term = fadd double %whole, %fraction
  %more = fadd double %total, %term
  %fewer = sub i32 %left, 1
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %exit, label %loop
exit:
  ret double %more
}

@first = constant %pair { i32 50, [20 x i32] zeroinitializer }
@second = constant { i32, [19 x i32], i32 } { i32 7, [19 x i32] zeroinitializer, i32 3 }

define i32 @main() {
  %rotated = call i32 @rotate(i32 1100002, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11)
  %ok1 = icmp eq i32 %rotated, 809
  %swapped = call i32 @swap(i32 500001, ptr byval(%pair) @second, ptr byval(%pair) @first)
  %ok2 = icmp eq i32 %swapped, 47
  %counted = call i32 @indirect(i32 1000000, i32 1)
  %ok3 = icmp eq i32 %counted, 2000001
  %array = call [12 x i64] @large(i32 1000000)
  %last = extractvalue [12 x i64] %array, 11
  %ok4 = icmp eq i64 %last, 9
  %summed = call double (i32, ...) @thunk(i32 9, i32 1, double 0.5, i32 2, double 0.5, i32 3, double 0.5, i32 4, double 0.5,
      i32 5, double 0.5, i32 6, double 0.5, i32 7, double 0.5, i32 8, double 0.5, i32 9, double 0.25, i32 10, double 0.125)
  %ok5 = fcmp oeq double %summed, 59.375
  %code5 = select i1 %ok5, i32 0, i32 5
  %code4 = select i1 %ok4, i32 %code5, i32 4
  %code3 = select i1 %ok3, i32 %code4, i32 3
  %code2 = select i1 %ok2, i32 %code3, i32 2
  %code1 = select i1 %ok1, i32 %code2, i32 1
  ret i32 %code1
}

declare void @llvm.va_start.p0(ptr)
