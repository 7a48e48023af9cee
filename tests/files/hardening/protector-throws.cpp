// The guard is checked before an exception leaves the function, since the unwinder trusts the frame.
// RUN: %clang -O1 -fstack-protector-strong -S -emit-llvm %s -o code.ll
// RUN: for level in -O0 -O2; do %llc $level -filetype=obj code.ll -o code.o; %link code.o -lstdc++ -o program; \
// RUN:   for kind in call invoke resume; do %run ./program $kind | grep -x caught; \
// RUN:   %run ./program $kind overflow | grep -x smashed; done; done
#include <string.h>
#include <unistd.h>

extern "C" void __stack_chk_fail() { write(1, "smashed\n", 8), _exit(0); }
#define OPAQUE __attribute__((noinline))
static volatile int length = 32, cleanups;
OPAQUE void fill(char *text) { memset(text, 'x', length); }
[[noreturn]] OPAQUE void reject() { throw 1; }
OPAQUE void perhaps_reject() { if (length) throw 1; }
struct Cleanup { ~Cleanup() { cleanups = 1; } };

OPAQUE void call() { char text[32]; fill(text); __asm__ volatile("" ::"r"(text) : "memory"); reject(); }
OPAQUE void invoke() {
  char text[32];
  fill(text);
  __asm__ volatile("" ::"r"(text) : "memory");
  try { reject(); } catch (int) { write(1, "caught\n", 7), _exit(0); }
}
OPAQUE void resume() { char text[32]; Cleanup cleanup; fill(text); __asm__ volatile("" ::"r"(text) : "memory"); perhaps_reject(); }

int main(int argc, char **argv) {
  if (argc > 2) length = 32 + sizeof(long);
  try { *argv[1] == 'c' ? call() : *argv[1] == 'i' ? invoke() : resume(); } catch (int) { write(1, "caught\n", 7); }
}
