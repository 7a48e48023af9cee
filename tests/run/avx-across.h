#include <immintrin.h>

#define WIDE(call) out[count++] = (__m256i)_mm256_##call;
#define HALF(call) out[count++] = _mm256_zextsi128_si256((__m128i)call);
#define NUMBER(call) out[count++] = _mm256_set1_epi64x(call);
#define PREDICATES(each, n) each(n) each(n + 1) each(n + 2) each(n + 3) each(n + 4) each(n + 5) each(n + 6) each(n + 7)
#define COMPARE(n) WIDE(cmp_ps(x, y, n)) WIDE(cmp_pd(p, q, n)) HALF(_mm_cmp_ps(low_x, low_y, n)) HALF(_mm_cmp_ss(low_x, low_y, n))
#define STRINGS(suffix, as) as(_mm_cmpistr##suffix(s, t, 4)) as(_mm_cmpestr##suffix(s, n % 19, t, n % 17, 0x4c))

// `in` has two vectors of any bits, two of small numbers, and two of floats.
int NAME(__m256i *out, const __m256i *in, int n) {
  int count = 0;
  __m256i a = _mm256_lddqu_si256(in), b = in[1], counts = in[2];
  __m256 x = (__m256)in[4], y = (__m256)in[5];
  __m128 low_x = _mm256_castps256_ps128(x), low_y = _mm256_castps256_ps128(y);
  __m256d p = _mm256_cvtps_pd(low_x), q = _mm256_cvtps_pd(low_y);
  __m128i s = _mm256_castsi256_si128(a) & _mm_set1_epi8(15), t = _mm256_castsi256_si128(b) & _mm_set1_epi8(7);
  NUMBER(_mm256_movemask_epi8(a)) NUMBER(_mm256_movemask_ps(x)) NUMBER(_mm256_movemask_pd(p))
  __m256i sparse = a & b & _mm256_cmpeq_epi32(counts, _mm256_set1_epi32(n));
  NUMBER(_mm256_testz_si256(sparse, a)) NUMBER(_mm256_testc_si256(~a, sparse)) NUMBER(_mm256_testnzc_si256(counts, sparse))
  WIDE(sllv_epi32(a, counts)) WIDE(srlv_epi32(a, counts)) WIDE(srav_epi32(a, counts)) WIDE(srav_epi32(a, b))
  WIDE(sllv_epi64(a, in[3])) WIDE(srlv_epi64(a, in[3])) HALF(_mm_sllv_epi32(s, _mm256_castsi256_si128(counts)))
  WIDE(permutevar8x32_epi32(a, b)) WIDE(permutevar8x32_ps(x, b)) WIDE(permutevar_ps(x, a)) HALF(_mm_permutevar_ps(low_x, s))
  HALF(_mm256_cvtpd_ps(p)) HALF(_mm256_cvtpd_epi32(p)) HALF(_mm256_cvttpd_epi32(p))
  HALF(_mm256_cvtps_ph(x, 1)) HALF(_mm_cvtps_ph(low_y, 0))
  WIDE(cvtph_ps(_mm256_castsi256_si128(counts))) WIDE(permutevar_pd(p, a)) WIDE(fmaddsub_pd(p, p, p)) WIDE(fmsubadd_ps(y, y, y))
  WIDE(mul_epi32(a, b)) WIDE(mul_epu32(a, b)) WIDE(mpsadbw_epu8(a, b, 0x2b))
  NUMBER(_mm256_testz_ps((__m256)a, (__m256)b)) NUMBER(_mm256_testc_pd((__m256d)a, (__m256d)b))
  NUMBER(_mm_testnzc_ps(low_x, low_y))
  const int *words = (const int *)in;
  const long long *longs = (const long long *)in;
  __m256i none = {0}, some_longs = in[3] & 15;
  __m128i few = _mm256_castsi256_si128(counts) & _mm_set1_epi32(15);
  WIDE(i32gather_epi32(words, counts, 4)) WIDE(i32gather_epi64(longs, few, 8)) WIDE(i64gather_epi64(longs, some_longs, 1))
  HALF(_mm256_i64gather_epi32(words, some_longs, 2)) HALF(_mm_i32gather_epi32(words, few, 4))
  WIDE(mask_i32gather_ps(x, (const float *)in, counts, (__m256)b, 4))
  // One value in two roles must still take two registers.
  WIDE(mask_i32gather_epi32(counts, words, counts, a, 4)) WIDE(mask_i64gather_epi64(none, longs, none, b, 8))
  WIDE(maskload_epi32(words, a)) WIDE(maskload_pd((const double *)in, b)) HALF(_mm_maskload_ps((const float *)in, ~s))
  WIDE(maskload_epi64(0, none))
  out[count] = out[count + 1] = counts;
  _mm256_maskstore_ps((float *)&out[count++], a, x);
  _mm_maskstore_epi64((long long *)&out[count++], _mm256_castsi256_si128(b), t);
  // The values that live on must survive this.
  _mm256_zeroupper();
  PREDICATES(COMPARE, 0) PREDICATES(COMPARE, 8) PREDICATES(COMPARE, 24)
  STRINGS(i, NUMBER) STRINGS(m, HALF) STRINGS(a, NUMBER) STRINGS(c, NUMBER) STRINGS(o, NUMBER) STRINGS(s, NUMBER)
  STRINGS(z, NUMBER)
  unsigned long long long_sum;
  unsigned short_sum;
  NUMBER(_addcarry_u64(n & 6, a[0], n & 1 ? ~a[0] : b[0], &long_sum)) NUMBER(long_sum)
  NUMBER(_subborrow_u64(n & 6, a[0], n & 1 ? a[0] : b[0], &long_sum)) NUMBER(long_sum)
  NUMBER(_addcarry_u32(n & 6, a[0], n & 1 ? ~a[0] : b[0], &short_sum)) NUMBER(short_sum)
  NUMBER(_subborrow_u32(n & 6, a[0], n & 1 ? a[0] : b[0], &short_sum)) NUMBER(short_sum)
  NUMBER(_xgetbv(0))
  return count;
}
