; For each pass, a function with its name that it changes.
target datalayout = "e-i64:64-n32:64"

@in = global [32 x i32] zeroinitializer
@out = global [32 x i32] zeroinitializer

declare void @use(i32)
declare void @fill(ptr)
declare i32 @llvm.expect.i32(i32, i32)

define i32 @sroa(i32 %x) {
  %pair = alloca [2 x i32]
  %second = getelementptr i32, ptr %pair, i64 1
  store i32 %x, ptr %pair
  store i32 7, ptr %second
  %a = load i32, ptr %pair
  %b = load i32, ptr %second
  %r = add i32 %a, %b
  ret i32 %r
}

define i32 @mem2reg(i32 %x) {
  %slot = alloca i32
  store i32 7, ptr %slot
  %a = load i32, ptr %slot
  %r = add i32 %x, %a
  ret i32 %r
}

define i32 @bdce(i8 %x) {
  %wide = sext i8 %x to i32
  %r = and i32 %wide, 255
  ret i32 %r
}

define i32 @lower-expect(i32 %x) {
  %e = call i32 @llvm.expect.i32(i32 %x, i32 0)
  %c = icmp ne i32 %e, 0
  br i1 %c, label %rare, label %usual
rare:
  ret i32 1
usual:
  ret i32 2
}

define i32 @instcombine(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %a = load i32, ptr %p
  %b = add i32 %a, 3
  %r = add i32 %b, 4
  ret i32 %r
}

define void @dce(ptr %p) {
  %dead = load i32, ptr %p
  store i32 1, ptr %p
  ret void
}

define i32 @callee(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %r = add i32 %x, 1
  ret i32 %r
}

define i32 @inline(ptr %p, i32 %x) {
  %r = call i32 @callee(ptr %p, i32 %x)
  ret i32 %r
}

define void @jump-threading(i1 %c, i1 %d) {
  br i1 %c, label %known, label %open
known:
  call void @use(i32 1)
  br label %join
open:
  call void @use(i32 2)
  br label %join
join:
  %e = phi i1 [true, %known], [%d, %open]
  br i1 %e, label %yes, label %no
yes:
  call void @use(i32 3)
  ret void
no:
  ret void
}

define i32 @simplifycfg(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %join
then:
  %y = add i32 %x, 1
  br label %join
join:
  %r = phi i32 [%y, %then], [%x, %entry]
  ret i32 %r
}

define void @loop-rotate(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%next, %body]
  %c = icmp slt i32 %i, %n
  br i1 %c, label %body, label %exit
body:
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  br label %head
exit:
  ret void
}

define void @licm(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %sum = load i32, ptr %p
  %more = add i32 %sum, %i
  store i32 %more, ptr %p
  %next = add nsw i32 %i, 1
  %c = icmp slt i32 %next, %n
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; No `inbounds`: a difference that depends on the bounds of an object is undecided.
define void @indvars(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %wide = sext i32 %i to i64
  %e = getelementptr i32, ptr %p, i64 %wide
  store i32 %i, ptr %e
  %next = add nsw i32 %i, 1
  %c = icmp slt i32 %next, %n
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

define void @loop-unroll-full() {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  call void @use(i32 %i)
  %next = add i32 %i, 1
  %c = icmp ult i32 %next, 4
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

define void @loop-idiom(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %e = getelementptr inbounds i8, ptr %p, i64 %i
  store i8 7, ptr %e
  %next = add nuw i64 %i, 1
  %c = icmp ne i64 %next, %n
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

define i32 @loop-deletion(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add nsw i32 %i, 1
  %c = icmp slt i32 %next, %n
  br i1 %c, label %loop, label %exit, !llvm.loop !0
exit:
  ret i32 1
}

define void @dse(ptr %p) {
  store i32 1, ptr %p
  store i32 2, ptr %p
  ret void
}

define void @function-attrs(ptr %p) {
  store i32 1, ptr %p
  ret void
}

define i32 @switch-to-lookup(i32 %x) {
entry:
  switch i32 %x, label %join [i32 3, label %a i32 4, label %b i32 5, label %c i32 6, label %d]
a:
  br label %join
b:
  br label %join
c:
  br label %join
d:
  br label %join
join:
  %r = phi i32 [0, %entry], [100000, %a], [7, %b], [-90000, %c], [12, %d]
  ret i32 %r
}

define void @tailcallelim() {
  %slot = alloca i32
  call void @use(i32 1)
  call void @fill(ptr captures(none) %slot)
  ret void
}

define void @loop-vectorize() {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %from = getelementptr inbounds i32, ptr @in, i64 %i
  %to = getelementptr inbounds i32, ptr @out, i64 %i
  %a = load i32, ptr %from
  %b = sub i32 9, %a
  store i32 %b, ptr %to
  %next = add nuw nsw i64 %i, 1
  %c = icmp ne i64 %next, 32
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

define void @loop-unroll(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %e = getelementptr inbounds i64, ptr %p, i64 %i
  store i64 %i, ptr %e
  %next = add nuw nsw i64 %i, 1
  %c = icmp ne i64 %next, %n
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
