#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : (printf("%s: line %d\n", __func__, __LINE__), exit(1)))

// Keeps the optimiser from looking into a function, or from seeing through a value.
#define OPAQUE __attribute__((noinline))
#define HIDE(value) ({ volatile __typeof__(value) hidden = (value); hidden; })
