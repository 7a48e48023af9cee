; All users of a freeze see one value, so nothing undefined may reach it through the moves of a phi.

; RUN: for level in -O0 -O2; do %llc $level %s -stop-after=select -o - | FileCheck %s --implicit-check-not=UNDEFINED; done

; CHECK: PHI
define i8 @scalar(i1 %condition, ptr %address) {
entry:
  br i1 %condition, label %load, label %end
load:
  %loaded = load volatile i8, ptr %address
  br label %end
end:
  %either = phi i8 [ undef, %entry ], [ %loaded, %load ]
  %frozen = freeze i8 %either
  ret i8 %frozen
}

; CHECK: PHI
define <4 x i32> @vector(i1 %condition, ptr %address) {
entry:
  br i1 %condition, label %load, label %end
load:
  %loaded = load volatile <4 x i32>, ptr %address
  br label %end
end:
  %either = phi <4 x i32> [ poison, %entry ], [ %loaded, %load ]
  %frozen = freeze <4 x i32> %either
  ret <4 x i32> %frozen
}
