// An exception passes through a frame that is probed, and that is made in several steps.
// RUN: %clang -O1 -S -emit-llvm %s -o - | sed 's/^\(attributes .*\) }$/\1 "probe-stack"="inline-asm" }/' > code.ll
// RUN: %llc -filetype=obj code.ll -o code.o; %link code.o -lstdc++ -o program; %run ./program
__attribute__((noinline)) void reject(volatile char *text) {
  if (*text) throw 1;
}

__attribute__((noinline)) void large() {
  volatile char text[70004];
  text[0] = 1;
  reject(text);
}

int main() {
  try { large(); } catch (int) { return 0; }
  return 1;
}
