// TARGETS: x86_64
// CFLAGS: -mavx2 -mvpclmulqdq -mvaes
// AVX's intrinsics that work on each half alike give what SSE's give for the halves.
#include <immintrin.h>
#include <string.h>
#include "check.h"

static unsigned char bytes[3][32];

#define COMPARE(Wide, Narrow, wide, narrow) do { \
    Wide inputs[3], whole; \
    Narrow pieces[3][2], halves[2]; \
    memcpy(inputs, bytes, sizeof bytes), memcpy(pieces, bytes, sizeof bytes); \
    { Wide a = inputs[0], b = inputs[1], c = inputs[2]; whole = wide; } \
    for (int i = 0; i < 2; i++) { Narrow a = pieces[0][i], b = pieces[1][i], c = pieces[2][i]; halves[i] = narrow; } \
    CHECK(memcmp(&whole, halves, 32) == 0); \
  } while (0)
#define INTS(call) COMPARE(__m256i, __m128i, _mm256_##call, _mm_##call)
#define FLOATS(call) COMPARE(__m256, __m128, _mm256_##call, _mm_##call)
#define DOUBLES(call) COMPARE(__m256d, __m128d, _mm256_##call, _mm_##call)

int main(void) {
  for (int i = 0; i < 96; i++) bytes[i / 32][i % 32] = HIDE(i * i * 37 + i * 11);
  INTS(packs_epi16(a, b)); INTS(packs_epi32(a, b)); INTS(packus_epi16(a, b)); INTS(packus_epi32(a, b));
  INTS(avg_epu8(a, b)); INTS(madd_epi16(a, b)); INTS(mulhi_epi16(a, b)); INTS(mulhi_epu16(a, b)); INTS(sad_epu8(a, b));
  INTS(sll_epi32(a, _mm_cvtsi32_si128(bytes[0][1] & 7))); INTS(srai_epi16(a, bytes[0][1] & 7 | 1));
  INTS(hadd_epi32(a, b)); INTS(hsubs_epi16(a, b)); INTS(maddubs_epi16(a, b)); INTS(mulhrs_epi16(a, b));
  INTS(shuffle_epi8(a, b)); INTS(sign_epi16(a, b)); INTS(blendv_epi8(a, b, c));
  COMPARE(__m256i, __m128i, _mm256_clmulepi64_epi128(a, b, 0x10), _mm_clmulepi64_si128(a, b, 0x10));
  COMPARE(__m256i, __m128i, _mm256_aesenc_epi128(a, b), _mm_aesenc_si128(a, b));
  COMPARE(__m256, __m128, (__m256)_mm256_cvttps_epi32(a), (__m128)_mm_cvttps_epi32(a));
  FLOATS(max_ps(a, b)); FLOATS(addsub_ps(a, b)); FLOATS(blendv_ps(a, b, c)); FLOATS(dp_ps(a, b, 0x35));
  DOUBLES(min_pd(a, b)); DOUBLES(hsub_pd(a, b)); DOUBLES(round_pd(a, 1));
}
