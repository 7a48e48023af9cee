; The habits of opt: spellings, streams, pipelines and errors.
; RUN: extant opt -S -passes=mem2reg,bdce %s -o - | FileCheck %s --check-prefix=BOTH
; RUN: extant opt --passes 'require<profile-summary>,function(mem2reg,bdce)' < %s | FileCheck %s --check-prefix=BOTH
; RUN: extant opt -mem2reg -bdce - < %s | FileCheck %s --check-prefix=BOTH
; BOTH: %wide = zext
; BOTH-NOT: alloca
; BOTH: !0 = !{!"kept"}

; RUN: extant opt -O2 %s | FileCheck %s --check-prefix=ALL
; RUN: extant opt -passes='default<Os>' %s | FileCheck %s --check-prefix=ALL
; ALL: ret i8 %x

; RUN: extant opt -bdce -mem2reg %s -mtriple armv7-apple-darwin | FileCheck %s --check-prefix=REVERSED
; REVERSED: target triple = "armv7-apple-darwin"
; REVERSED: %wide = sext
; REVERSED-NOT: alloca

; RUN: extant opt -passes=verify -disable-output %s | count 0

; RUN: echo old > %t.ll && not extant opt -passes=bdce,polly %s -o %t.ll 2>&1 | grep "unknown pass name 'polly'"
; RUN: not extant opt -mtriple=vax %s -o %t.ll 2>&1 | grep 'unknown architecture'
; RUN: sed 's/ret i8/ret i16/' %s | not extant opt -passes=verify -o %t.ll 2>&1 | grep '<stdin>:'
; RUN: grep -x old %t.ll

define i8 @f(i8 %x) {
  %wide = sext i8 %x to i32, !note !0
  %slot = alloca i32
  store i32 %wide, ptr %slot
  %back = load i32, ptr %slot
  %low = trunc i32 %back to i8
  ret i8 %low
}

!0 = !{!"kept"}
