#include <stdio.h>

extern int counter, tentative;
extern __thread int exported_per_thread;
extern const char *const names[];
int count_alias(void), count_twice(void), bump_per_thread(void), read_tentative(void);
const char *ask_strength(void), *indirect(void);
double scale(double);
void *address_of_puts(void);
__attribute__((weak)) void nowhere(void);

const char *strength(void) { return "strong"; }

int main(int argc, char **argv) {
  count_twice();
  int before = counter, own = bump_per_thread();
  printf("counter %d, alias %d, thread %d %d\n", before, count_alias(), exported_per_thread, own);
  tentative = 5;
  printf("%s, %s, %s, tentative %d\n", ask_strength(), nowhere ? "present" : "absent", indirect(), read_tentative());
  printf("%s %.1f, %s function\n", names[argc + 1], scale(2.5), address_of_puts() == puts ? "same" : "another");
}
