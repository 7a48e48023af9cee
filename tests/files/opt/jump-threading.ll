; An edge that decides the next branch goes straight on, unless the block between must not be copied.
; RUN: extant opt -passes=jump-threading %s | opt -S -passes=verify | FileCheck %s

declare void @first()
declare void @second()
declare void @single() noduplicate

; CHECK-LABEL: @option(
; CHECK: call void @first()
; CHECK-NEXT: call void @second()
define void @option(i1 %test) {
entry:
  br i1 %test, label %some, label %join
some:
  call void @first()
  br label %join
join:
  %tag = phi i8 [1, %some], [0, %entry]
  %is_some = icmp eq i8 %tag, 1
  br i1 %is_some, label %then, label %end
then:
  call void @second()
  br label %end
end:
  ret void
}

; CHECK-LABEL: @only_once(
; CHECK: call void @single()
; CHECK-NOT: call void @single()
define void @only_once(i1 %test) {
entry:
  br i1 %test, label %some, label %join
some:
  call void @first()
  br label %join
join:
  %tag = phi i8 [1, %some], [0, %entry]
  call void @single()
  %is_some = icmp eq i8 %tag, 1
  br i1 %is_some, label %then, label %end
then:
  call void @second()
  br label %end
end:
  ret void
}
