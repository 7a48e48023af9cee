// TARGETS: x86_64
// RUN: extant cc --target=%triple -O2 -fPIC -mtls-dialect=gnu2 -Wa,-mrelax-relocations=no -c %s -o code.o
// RUN: llvm-readelf -r code.o | FileCheck %s --implicit-check-not='{{TLSGD|GOTPCRELX}}'
// CHECK: R_X86_64_GOTPC32_TLSDESC {{.*}} counter
// CHECK-NEXT: R_X86_64_TLSDESC_CALL {{.*}} counter
// CHECK: R_X86_64_GOTPCREL {{.*}} step

// The linker keeps the descriptor in a library, and rewrites the code in a program.
// RUN: %gcc -shared code.o -o library.so; %gcc ./library.so -o dynamic; %run ./dynamic
// RUN: %gcc code.o -o whole; %run ./whole
// RUN: extant cc --target=%triple -O2 -fPIC -mtls-dialect=gnu2 -S %s -o code.s; %gcc code.s -o text; %run ./text

_Thread_local int counter = 40;
int step = 2;

__attribute__((noinline)) int *place(void) { return &counter; }

int main(void) { return *place() + step - 42; }
