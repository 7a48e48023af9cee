// Compares extant's code for the intrinsics with gcc's.
// TARGETS: x86_64
// CFLAGS: -msse4.2
#define NAME by_extant
#include "sse-intrinsics.h"
