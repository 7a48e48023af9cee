// Compares with gcc's code the intrinsics that extant puts together from other instructions.
// TARGETS: x86_64
// CFLAGS: -mavx2 -mf16c -mxsave
#define NAME by_extant
#include "avx-across.h"
