// Statements that jump to labels of the function, and that have their outputs in the flags.

#include "check.h"

// Each adds one to %0, and then jumps to `negative` or to `zero` if the sum is that.
#if defined __aarch64__
#define COUNT "adds %w0, %w0, #1\n bmi %l[negative]\n cbz %w0, %l[zero]"
#define JUMP "b"
#elif defined __arm__
#define COUNT "adds %0, %0, #1\n bmi %l[negative]\n beq %l[zero] @ a comment"
#define JUMP "b"
#elif defined __x86_64__
#define COUNT "incl %0\n js %l[negative]\n jz %l[zero]"
#define JUMP "jmp"
#else
#define COUNT "addiw %0, %0, 1\n bltz %0, %l[negative]\n beqz %0, %l[zero]"
#define JUMP "j"
#endif

OPAQUE static int classify(int value, int kept) {
  __asm__ goto(COUNT : "+r"(value) : : "cc" : negative, zero);
  return value + kept;
negative:
  return value * kept;
zero:
  return value - kept;
}

// One label is the loop's own top, and the other is where the statement also falls through to.
OPAQUE static int rounds(int value) {
  int count = 0;
negative:
  count++;
  __asm__ goto(COUNT : "+r"(value) : : "cc" : negative, zero);
zero:
  return 100 * count + value;
}

OPAQUE static int skips(void) {
  __asm__ goto(JUMP " %l0" : : : : done);
  return 1;
done:
  return 2;
}

OPAQUE static int compare(unsigned a, unsigned b) {
#if defined __x86_64__
  _Bool is_equal;
  long is_below;
  __asm__("cmp %3, %2" : "=@ccz"(is_equal), "=@ccb"(is_below) : "r"(a), "r"(b));
#elif defined __aarch64__
  int is_equal, is_below;
  __asm__("cmp %w2, %w3" : "=@cceq"(is_equal), "=@cclo"(is_below) : "r"(a), "r"(b));
#else
  int is_equal = a == b, is_below = a < b;
#endif
  return 2 * is_equal + is_below;
}

int main(void) {
  CHECK(classify(HIDE(4), HIDE(7)) == 12 && classify(HIDE(-4), HIDE(7)) == -21 && classify(HIDE(-1), HIDE(7)) == -7);
  CHECK(rounds(HIDE(-3)) == 300 && rounds(HIDE(5)) == 106 && skips() == 2);
  CHECK(compare(HIDE(1), HIDE(1)) == 2 && compare(HIDE(1), HIDE(-1)) == 1 && compare(HIDE(2), HIDE(1)) == 0);
  return 0;
}
