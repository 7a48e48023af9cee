; A branch around harmless code becomes a select, and a chain of comparisons a switch.
; RUN: extant opt -passes=simplifycfg %s | opt -S -passes=verify | FileCheck %s

declare void @work(i32)

; What would be undefined behaviour on the other path is no longer promised.
; CHECK-LABEL: @safe_load(
; CHECK: %value = load i32, ptr %p, align 4{{$}}
; CHECK-NEXT: select i1 %test, i32 %value, i32 0
define i32 @safe_load(i1 %test, ptr align 4 dereferenceable(4) %p) {
entry:
  br i1 %test, label %then, label %end
then:
  %value = load i32, ptr %p, !noundef !{}
  br label %end
end:
  %result = phi i32 [%value, %then], [0, %entry]
  ret i32 %result
}

; CHECK-LABEL: @may_fault(
; CHECK: then:
; CHECK-NEXT: load
define i32 @may_fault(i1 %test, ptr align 4 dereferenceable(3) %p) {
entry:
  br i1 %test, label %then, label %end
then:
  %value = load i32, ptr %p
  br label %end
end:
  %result = phi i32 [%value, %then], [0, %entry]
  ret i32 %result
}

; CHECK-LABEL: @may_trap(
; CHECK: then:
; CHECK-NEXT: udiv
define i32 @may_trap(i1 %test, i32 %x, i32 %y) {
entry:
  br i1 %test, label %then, label %end
then:
  %value = udiv i32 %x, %y
  br label %end
end:
  %result = phi i32 [%value, %then], [0, %entry]
  ret i32 %result
}

; CHECK-LABEL: @stores(
; CHECK: then:
; CHECK-NEXT: store
define i32 @stores(i1 %test, ptr align 4 dereferenceable(4) %p, i32 %value) {
entry:
  br i1 %test, label %then, label %end
then:
  store i32 %value, ptr %p
  br label %end
end:
  %result = phi i32 [%value, %then], [0, %entry]
  ret i32 %result
}

; The second test may be poison where the first fails.
; CHECK-LABEL: @two_tests(
; CHECK: %[[BOTH:.*]] = select i1 %low, i1 %high, i1 false
; CHECK-NEXT: br i1 %[[BOTH]]
define void @two_tests(i32 %x) {
  %low = icmp sgt i32 %x, 3
  br i1 %low, label %second, label %end
second:
  %high = icmp samesign ult i32 %x, 9
  br i1 %high, label %then, label %end
then:
  call void @work(i32 0)
  br label %end
end:
  ret void
}

; CHECK-LABEL: @chain(
; CHECK: switch i32 %x, label %end [
; CHECK-NEXT: i32 1, label %one
; CHECK-NEXT: i32 5, label
; CHECK-NEXT: i32 9, label
define void @chain(i32 %x) {
  %is_one = icmp eq i32 %x, 1
  br i1 %is_one, label %one, label %second
second:
  %is_not_five = icmp ne i32 %x, 5
  br i1 %is_not_five, label %third, label %five
third:
  %is_nine = icmp eq i32 %x, 9
  br i1 %is_nine, label %nine, label %end
one:
  call void @work(i32 1)
  br label %end
five:
  call void @work(i32 5)
  br label %end
nine:
  call void @work(i32 9)
  br label %end
end:
  ret void
}
