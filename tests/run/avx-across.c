// Compares with gcc's code the intrinsics of AVX, AVX2, FMA and F16C that repeat none of SSE.
// TARGETS: x86_64
// CFLAGS: -mavx2 -mfma -mf16c -mxsave
#define NAME by_extant
#include "avx-across.h"
