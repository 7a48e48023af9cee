; Blocks that end alike share their code, except for what is `nomerge`: a crash's address must say which check failed.
; RUN: %llc %s -o - | FileCheck %s

declare void @fail() noreturn

; CHECK-LABEL: {{^}}merged:
; CHECK: fail
; CHECK-NOT: fail
define void @merged(i1 %a, i1 %b) {
  br i1 %a, label %first, label %next
next:
  br i1 %b, label %second, label %done
first:
  call void @fail()
  unreachable
second:
  call void @fail()
  unreachable
done:
  ret void
}

; CHECK-LABEL: {{^}}calls:
; CHECK-COUNT-2: fail
define void @calls(i1 %a, i1 %b) {
  br i1 %a, label %first, label %next
next:
  br i1 %b, label %second, label %done
first:
  call void @fail() nomerge
  unreachable
second:
  call void @fail() nomerge
  unreachable
done:
  ret void
}

; CHECK-LABEL: {{^}}checks:
; CHECK-COUNT-2: {{brk|ud2|unimp|udf|0xe7ffdefe}}
define void @checks(i1 %a, i1 %b) {
  br i1 %a, label %first, label %next
next:
  br i1 %b, label %second, label %done
first:
  call void @llvm.ubsantrap(i8 1) nomerge
  unreachable
second:
  call void @llvm.trap() nomerge
  unreachable
done:
  ret void
}
