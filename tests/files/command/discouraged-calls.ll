; `__attribute__((warning))` gives one warning for each function that is called, and the code is still made.
; RUN: %llc %s -o code.s 2>&1 | FileCheck %s --implicit-check-not=warning && grep -q risky code.s
; CHECK: warning: `risky` is marked "dontcall-warn" (check the size)

declare void @risky() "dontcall-warn"="check the size"
declare void @unused() "dontcall-warn"="never seen"

define void @f() {
  call void @risky()
  call void @risky()
  ret void
}
