#include <stdio.h>

int counter;
int tentative;
__thread int exported_per_thread = 10;
static __thread int own_per_thread = 20;

__attribute__((noinline)) int count(void) { return ++counter; }
int count_alias(void) __attribute__((alias("count")));
int count_twice(void) { return count(), count(); }
int bump_per_thread(void) { return ++exported_per_thread, own_per_thread += 2; }
int read_tentative(void) { return tentative; }

__attribute__((weak)) const char *strength(void) { return "weak"; }
const char *ask_strength(void) { return strength(); }

static const char *chosen(void) { return "chosen"; }
static void *choose(void) { return chosen; }
const char *indirect(void) __attribute__((ifunc("choose")));

const char *const names[] = {"zero", "one", "two"};
double scale(double x) { return x * 1.2345678 / 1.2345678; }
void *address_of_puts(void) { return puts; }

__attribute__((constructor(200))) static void late(void) { puts("late"); }
__attribute__((constructor(101))) static void early(void) { puts("early"); }
__attribute__((destructor)) static void last(void) { puts("last"); }
