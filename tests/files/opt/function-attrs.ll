; Effects are inferred from a body, if it is the one that will run.
; RUN: extant opt -passes=function-attrs %s | opt -S -passes=verify | FileCheck %s

@kept = global ptr null
declare void @unknown()

; CHECK: ; Function Attrs: nounwind willreturn memory(argmem: read){{$}}
; CHECK-NEXT: @reads(ptr captures(address) %p)
define i32 @reads(ptr %p) {
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK: ; Function Attrs: nounwind willreturn memory(argmem: read){{$}}
; CHECK-NEXT: @calls(ptr captures(address) %p)
define i32 @calls(ptr %p) {
  %value = call i32 @reads(ptr %p)
  ret i32 %value
}

; CHECK: ; Function Attrs: nounwind willreturn memory(write,
; CHECK-NEXT: @captures(ptr %p, ptr %q)
define ptr @captures(ptr %p, ptr %q) {
  store ptr %p, ptr @kept
  ret ptr %q
}

; CHECK: ; Function Attrs: nounwind memory(none){{$}}
; CHECK-NEXT: @may_not_end(
define void @may_not_end(i1 %again) {
entry:
  br label %loop
loop:
  br i1 %again, label %loop, label %end
end:
  ret void
}

; CHECK: ; Function Attrs: noreturn{{$}}
; CHECK-NEXT: @stops(
define void @stops() {
  call void @unknown()
  unreachable
}

; CHECK: define weak void @weak(ptr %p) {
; CHECK: define linkonce_odr void @less_refined_elsewhere(ptr %p) {
; CHECK: define void @recurses(ptr %p) {
define weak void @weak(ptr %p) { ret void }
define linkonce_odr void @less_refined_elsewhere(ptr %p) { ret void }

define void @recurses(ptr %p) {
  call void @recurses(ptr %p)
  ret void
}
