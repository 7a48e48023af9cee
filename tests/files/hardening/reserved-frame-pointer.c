// A leaf that is short of registers takes the frame pointer's only if the policy allows that.
// RUN: %clang -O2 -fno-vectorize -fno-slp-vectorize -fno-omit-frame-pointer -S -emit-llvm %s -o code.ll
// RUN: case %triple in aarch64*) echo '[xw]29' ;; arm*) echo r11 ;; riscv*) echo s0 ;; x86*) echo '[re]bp' ;; esac > register
// RUN: for policy in none non-leaf-no-reserve non-leaf reserved; do \
// RUN:   sed "s/\"frame-pointer\"=\"[a-z-]*\"/\"frame-pointer\"=\"$policy\"/" code.ll | %llc -o $policy.s; done
// RUN: for policy in none non-leaf-no-reserve; do grep -qwf register $policy.s; done
// RUN: for policy in non-leaf reserved; do not grep -wf register $policy.s; done
#define EIGHT(F, p) F(p##0) F(p##1) F(p##2) F(p##3) F(p##4) F(p##5) F(p##6) F(p##7)
#define ALL(F) EIGHT(F, a) EIGHT(F, b) EIGHT(F, c) EIGHT(F, d) EIGHT(F, e)
#define READ(name) long name = *port;
#define WRITE(name) *port = name;
void busy(volatile long *port) { ALL(READ) ALL(WRITE) }
