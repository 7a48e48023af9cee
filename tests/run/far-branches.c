// Short conditional branches over more code than they can cross, forwards and backwards.
#define TIMES_10(x) x x x x x x x x x x
#define FILLER TIMES_10(TIMES_10(TIMES_10(sink = 0; sink = 0; sink = 0; sink = 0; sink = 0; sink = 0; sink = 0; sink = 0; sink = 0;)))

volatile int sink;

__attribute__((noinline)) int walk(volatile unsigned *bits) {
  int steps = 0;
  do {
    if (*bits & 2) {
      FILLER
      steps += 10;
    }
    steps++;
    *bits >>= 1;
  } while (*bits & 1);
  return steps;
}

int main(void) {
  unsigned some = 7, none = 0;
  return walk(&some) != 23 || walk(&none) != 1;
}
