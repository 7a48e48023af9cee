// TARGETS: x86_64
// x87 operands of inline assembly, and vectors of addresses.
#include <stdint.h>

typedef uintptr_t Pair __attribute__((vector_size(16)));

static void *buffer[5];
static volatile int seed = 3;
static volatile Pair addresses;

int main(void) {
  long double root = seed * 3, product;
  __asm__("fsqrt" : "+t"(root));
  __asm__("fyl2x" : "=t"(product) : "0"(8.0L), "u"(root) : "st(1)");
  double scaled;
  __asm__("fscale" : "=t"(scaled) : "0"(1.5), "u"(2.0));
  char local[8];
  addresses = (Pair){(uintptr_t)(local + 4), (uintptr_t)buffer};
  Pair seen = addresses;
  return !(root == 3 && product == 9 && scaled == 6 &&
           seen[0] == (uintptr_t)(local + 4) && seen[1] == (uintptr_t)buffer);
}
