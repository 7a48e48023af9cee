// `-fsanitize=function` finds the type of a function in the words before it, and stops a call of another type.
// RUN: %clang -O1 -fsanitize=function -fsanitize-trap=function -S -emit-llvm %s -o checked.ll
// RUN: %llc -filetype=obj checked.ll -o object.o
// RUN: %llc -function-sections checked.ll -o checked.s && %as checked.s -o text.o
// RUN: for name in object text; do %link $name.o -o $name; %run ./$name; %run ./$name wrong | grep -x stopped; done
#include <signal.h>
#include <unistd.h>

static int twice(int number) { return 2 * number; }
__attribute__((aligned(64))) static int first(const char *text) { return text != 0; }
static void stop(int signal) { _exit(write(1, "stopped\n", 8) != 8); }

int main(int count, char **arguments) {
  signal(SIGILL, stop);
  signal(SIGTRAP, stop);
  int (*volatile right)(int) = twice, (*volatile wrong)(int) = (int (*)(int))first;
  return count > 1 ? wrong(0) : right(21) != 42 || (long)wrong % 64 != 0;
}
