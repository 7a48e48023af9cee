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
