; Internal functions pass narrow integers as is cheapest for both sides.
; RUN: extant opt -passes=ip-extensions %s | FileCheck %s
; RUN: extant opt -passes=ip-extensions %s | opt -passes=verify -disable-output

; CHECK-LABEL: define internal i8 @element(ptr %p, i64 %i)
; CHECK-NEXT: trunc nsw i64 %i to i32
define internal i8 @element(ptr %p, i32 %i) {
  %wide = sext i32 %i to i64
  %at = getelementptr i8, ptr %p, i64 %wide
  %byte = load i8, ptr %at
  ret i8 %byte
}

; CHECK-LABEL: define internal i32 @next(ptr %p)
define internal i16 @next(ptr %p) {
  %half = load i16, ptr %p
  ret i16 %half
}

; CHECK-LABEL: define internal i8 @put(ptr %p, i8 %low, i8 signext %compared)
define internal zeroext i8 @put(ptr %p, i8 zeroext %low, i8 signext %compared) {
  %sum = add i8 %low, 1
  store i8 %sum, ptr %p
  %c = icmp slt i8 %compared, 3
  %r = select i1 %c, i8 1, i8 2
  ret i8 %r
}

; One caller would have to extend.
; CHECK-LABEL: define internal i64 @computed(i32 %i)
define internal i64 @computed(i32 %i) {
  %wide = sext i32 %i to i64
  ret i64 %wide
}

; CHECK-LABEL: define internal void @addressed(i8 zeroext %x)
define internal void @addressed(i8 zeroext %x) {
  ret void
}

@table = global ptr @listed

; CHECK-LABEL: define internal void @listed(i8 zeroext %x)
define internal void @listed(i8 zeroext %x) {
  ret void
}

; CHECK-LABEL: define void @caller(ptr %p, i32 %n, i8 zeroext %unread)
; CHECK: [[INDEX:%.*]] = sext i32 %i to i64
; CHECK-NEXT: call i8 @element(ptr %p, i64 [[INDEX]])
; CHECK: %half = call i32 @next(ptr %p)
; CHECK-NEXT: trunc nuw i32 %half to i16
; CHECK: call i8 @put(ptr %p, i8 %byte, i8 signext %byte)
define void @caller(ptr %p, i32 %n, i8 zeroext %unread) {
  %i = load i32, ptr %p
  %byte = call i8 @element(ptr %p, i32 %i)
  %half = call i16 @next(ptr %p)
  %word = zext i16 %half to i32
  %r = call zeroext i8 @put(ptr %p, i8 zeroext %byte, i8 signext %byte)
  store i8 %r, ptr %p
  %sum = add i32 %word, %n
  call i64 @computed(i32 %sum)
  call i64 @computed(i32 7)
  call void @addressed(i8 zeroext 1)
  call void @listed(i8 zeroext 1)
  store ptr @addressed, ptr %p
  ret void
}
