// Calls in both directions between extant's code and gcc's.

#define MINE(name) extant_##name
#define THEIRS(name) other_##name
#include "calls.h"
