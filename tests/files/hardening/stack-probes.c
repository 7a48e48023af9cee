// With probes, a stack that overflows faults in its guard page. Without them, it steps over the page unnoticed.
// RUN: %clang -O1 -S -emit-llvm %s -o bare.ll
// RUN: sed 's/^\(attributes .*\) }$/\1 "probe-stack"="inline-asm" }/' bare.ll > probed.ll
// RUN: for level in -O0 -O2; do for name in bare probed; do \
// RUN:   %llc $level -filetype=obj $name.ll -o code.o; %link code.o -o $name; done; \
// RUN:   for kind in fixed dynamic; do %run ./bare $kind | grep -x returned; %run ./probed $kind | grep -x guard; done; \
// RUN:   %run ./probed small | grep -x returned; done
// RUN: %llc probed.ll -o probed.s; %as probed.s -o code.o
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, STACK = 256 << 10, TOO_MUCH = 2 * STACK };
static char *guard;

__attribute__((noinline)) void touch(volatile char *lowest) { *lowest = 1; }

__attribute__((noinline)) int fixed(void) {
  char buffer[TOO_MUCH];
  touch(buffer);
  return buffer[0];
}

__attribute__((noinline)) int dynamic(int size) {
  char buffer[size];
  touch(buffer);
  return buffer[0];
}

// The probes must leave the arguments alone.
__attribute__((noinline)) int small(int a, int b, int c, int d, int e, int f, int g, int h, int i) {
  char buffer[3 * PAGE + 40];
  touch(buffer);
  return buffer[0] + a + b + c + d + e + f + g + h + i;
}

static void faulted(int signal, siginfo_t *info, void *context) {
  if ((uintptr_t)info->si_addr - (uintptr_t)guard < PAGE) write(1, "guard\n", 6);
  _exit(0);
}

static void *work(void *kind) {
  static char spare[64 << 10];
  sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
  char letter = *(char *)kind;
  int is_right = letter == 'f'   ? fixed()
                 : letter == 'd' ? dynamic(TOO_MUCH)
                                 : small(1, 2, 3, 4, 5, 6, 7, 8, 9) + dynamic(1) + dynamic(5 * PAGE) == 48;
  if (is_right) write(1, "returned\n", 9);
  return 0;
}

int main(int argc, char **argv) {
  char *memory = mmap(0, TOO_MUCH + PAGE + STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  guard = memory + TOO_MUCH;
  mprotect(guard, PAGE, PROT_NONE);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = faulted, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, guard + PAGE, STACK);
  return pthread_create(&thread, &attributes, work, argv[1]) || pthread_join(thread, 0);
}
