// Frames of every shape. The debugger steps through each, and unwinds to `check` from every instruction.
#define OPAQUE __attribute__((noinline))
volatile long word;
volatile double real;
const char rubbish[64] = "This stands for the frame of a signal handler.";

OPAQUE void touch(void *object) { __asm__ volatile("" ::"r"(object) : "memory"); }

#define SIZED(name, bytes, ...) \
  OPAQUE void name(int n) { \
    char fixed[bytes]; \
    __VA_ARGS__; \
    long a = word, b = word, c = word; \
    double x = real, y = real; \
    touch(fixed); \
    word = a, word = b, word = c, real = x, real = y; \
  }
SIZED(small, 24)
SIZED(medium, 3000)
SIZED(large, 5000)
SIZED(larger, 70004)
SIZED(dynamic, 5000, touch(__builtin_alloca(n)))

OPAQUE void leaf(int n) {
  volatile char fixed[5000];
  fixed[n] = 1;
}

OPAQUE void early(int n) {
  if (n == 0) return;
  char fixed[5000];
  touch(fixed);
  if (n == 1) return touch(0);
  word = n;
}

OPAQUE void variadic(int n, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, n);
  touch(&list);
  __builtin_va_end(list);
}

OPAQUE void check(void) {
  small(8), medium(8), large(8), larger(8), dynamic(8), leaf(8), early(0), early(1), early(2), variadic(1, 2, 3.0);
  word = 0;
}

int main(void) { check(); }
