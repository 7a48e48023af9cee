// Addresses of blocks in data, distances between them, a jump table, and a block that nothing reaches.
#include <stdlib.h>

__attribute__((noinline)) int interpret(const unsigned char *code) {
  static void *const absolute[] = {&&add, &&twice, &&relative, &&stop};
  static const int distances[] = {&&add - &&add, &&twice - &&add, &&stop - &&add};
  int value = 0;
  goto *absolute[*code++];
add:
  value += 3;
  goto *absolute[*code++];
twice:
  value *= 2;
  goto *absolute[*code++];
relative:
  goto *(&&add + distances[*code++]);
stop:
  return value;
}

__attribute__((noinline)) int choose(int key, int x) {
  switch (key) {
  case 0: return x + 1;
  case 1: return x * 7;
  case 2: return x ^ 85;
  case 3: return x << 3;
  case 5: return x / 3;
  case 6: return -x;
  default: return 0;
  }
}

void *volatile escaped;

int main(void) {
  static void *const unreached = &&never;
  escaped = unreached;
  if (interpret((const unsigned char[]){0, 1, 2, 0, 2, 1, 2, 2}) != 18 || !escaped)
    abort();
  static const int expected[] = {10, 63, 92, 72, 0, 3, -9, 0};
  for (volatile int key = 0; key < 8; key++)
    if (choose(key, 9) != expected[key])
      abort();
  return 0;
never:
  abort();
}
