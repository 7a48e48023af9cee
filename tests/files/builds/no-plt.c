// TARGETS: aarch64 x86_64
// RUN: extant cc --target=%triple -O2 -fno-plt -c %s -o code.o
// RUN: llvm-readelf -r code.o | FileCheck %s --implicit-check-not='{{CALL26|JUMP26|PLT32}}'
// CHECK-DAG: GOT{{.*}} memset
// CHECK-DAG: GOT{{.*}} puts
// RUN: extant cc --target=%triple -static -fuse-ld=lld code.o -o program; %run ./program | grep -x a

#include <stdio.h>

char text[100];

int main(int count, char **words) {
  __builtin_memset(text, 'a', count);
  puts(text);
  return fflush(stdout);
}
