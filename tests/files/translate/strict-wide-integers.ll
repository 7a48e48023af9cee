; A conversion of a very wide integer knows only the default environment, and is refused where another may matter.
; RUN: not %llc %s -o /dev/null 2>&1 | FileCheck %s
; RUN: sed s/round.dynamic/round.tonearest/ %s | %llc -o /dev/null

; CHECK: the intrinsic `llvm.experimental.constrained.sitofp.f64.i200` is not supported
define double @convert(i200 %x) strictfp {
  %y = call double @llvm.experimental.constrained.sitofp.f64.i200(i200 %x, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  ret double %y
}
