#define MINE(name) other_##name
#define THEIRS(name) extant_##name
#include "calls.h"

void extant_call_all(void);

int main(void) {
  other_call_all();
  extant_call_all();
}
