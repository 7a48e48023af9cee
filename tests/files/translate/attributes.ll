; A front end's own strings pass, however much they look like LLVM's.
; RUN: %llc %s -o - | FileCheck %s

; CHECK: .section {{"?}}by_pragma
define void @f() "implicit-section-name"="by_pragma" "interrupt-safe" "julia.fsig"="f" "probe-stack-note" { ret void }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"kcfi-of-my-own", i32 1}
