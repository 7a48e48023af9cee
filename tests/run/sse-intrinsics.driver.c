#pragma GCC target("sse4.2")
#include <stdio.h>
#include <string.h>
#define NAME by_gcc
#include "sse-intrinsics.h"

int by_extant(__m128i *out, __m128i a, __m128i b, __m128 x, __m128 y, int n);

int main(void) {
  unsigned long long seed = 1, words[4];
  for (int round = 0; round < 200; round++) {
    for (int i = 0; i < 4; i++) words[i] = seed = seed * 6364136223846793005 + 1442695040888963407;
    __m128i a = _mm_loadu_si128((void *)words), b = _mm_loadu_si128((void *)(words + 2)), ours[128], theirs[128];
    __m128 x = _mm_cvtepi32_ps(_mm_srai_epi32(a, 16)) / 8, y = _mm_cvtepi32_ps(_mm_srai_epi32(b, 16)) / 8;
    int count = by_extant(ours, a, b, x, y, round % 40);
    if (count != by_gcc(theirs, a, b, x, y, round % 40)) return 1;
    for (int i = 0; i < count; i++)
      if (memcmp(&ours[i], &theirs[i], 16)) return printf("result %d differs\n", i);
  }
  return 0;
}
