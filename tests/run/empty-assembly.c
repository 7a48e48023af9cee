// Inline assembly with no instructions passes its operands through unchanged.

#include "check.h"

struct pair { short a, b; };

int main(void) {
  int word = HIDE(1), copy, in_memory = HIDE(2);
  signed char byte = HIDE((signed char)-3);
  long long wide = HIDE(0x123456789ll);
  double number = HIDE(1.5);
  struct pair pair = {HIDE(4), 5};

  __asm__ volatile("" ::: "memory", "cc");
  __asm__("" : "=r"(copy) : "0"(word));
  __asm__("" : "+r"(byte), "+&r"(wide), "+r"(number) : "r"(word), "i"(7), "g"(copy), "X"(wide), "m"(pair));
  __asm__("" : "+m"(in_memory));
  __asm__("" : "+g"(word), "+rm"(pair));
  __asm__ goto("" :::: never);
  CHECK(word == 1 && copy == 1 && in_memory == 2 && byte == -3 && wide == 0x123456789ll && number == 1.5);
  CHECK(pair.a == 4 && pair.b == 5);

#ifdef __aarch64__
  register long fixed __asm__("x5") = HIDE(6);
  __asm__ volatile("" : "+r"(fixed), "+w"(number) : : "x0", "x19", "x30", "v0", "d8");
  CHECK(fixed == 6 && number == 1.5 && wide == 0x123456789ll);
#endif
  return 0;
never:
  return 1;
}
