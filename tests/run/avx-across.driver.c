#pragma GCC target("avx2,fma,f16c,xsave")
#include <math.h>
#include <stdio.h>
#include <string.h>
#define NAME by_gcc
#include "avx-across.h"

int by_extant(__m256i *out, const __m256i *in, int n);

int main(void) {
  unsigned long long seed = 1;
  for (int round = 0; round < 200; round++) {
    union { __m256i whole[6]; unsigned long long longs[24]; unsigned words[48]; float floats[48]; } in;
    for (int i = 0; i < 48; i++) in.words[i] = (seed = seed * 6364136223846793005 + 1442695040888963407) >> 32;
    for (int i = 16; i < 24; i++) in.words[i] %= 40;
    for (int i = 12; i < 16; i++) in.longs[i] %= 80;
    for (int i = 32; i < 48; i++) in.floats[i] = in.words[i] % 9 ? (in.words[i] % 9 - 4.0f) / 1.2f : NAN;
    __m256i ours[256], theirs[256];
    int count = by_extant(ours, in.whole, round % 40);
    if (count != by_gcc(theirs, in.whole, round % 40)) return 1;
    for (int i = 0; i < count; i++)
      if (memcmp(&ours[i], &theirs[i], 32)) return printf("result %d differs\n", i);
  }
  return 0;
}
