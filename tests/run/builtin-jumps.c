// TARGETS: armv7 x86_64
// A value survives a jump that restores no register.

static void *buffer[5];
static volatile int seed = 3;

__attribute__((noinline)) static void leave(void) { __builtin_longjmp(buffer, 1); }

__attribute__((noinline)) static int jumps(int kept) {
  if (__builtin_setjmp(buffer)) return kept * 7;
  leave();
  return -1;
}

int main(void) { return jumps(seed) != 21; }
