#include <nmmintrin.h>

#define VECTOR(call) out[count++] = (__m128i)_mm_##call;
#define SCALAR(call) out[count++] = _mm_cvtsi64_si128(_mm_##call);

int NAME(__m128i *out, __m128i a, __m128i b, __m128 x, __m128 y, int n) {
  int count = 0;
  __m128d p = _mm_cvtps_pd(x), q = _mm_cvtps_pd(y);
  VECTOR(packs_epi16(a, b)) VECTOR(packs_epi32(a, b)) VECTOR(packus_epi16(a, b)) VECTOR(packus_epi32(a, b))
  VECTOR(avg_epu8(a, b)) VECTOR(avg_epu16(a, b)) VECTOR(madd_epi16(a, b)) VECTOR(mulhi_epi16(a, b))
  VECTOR(mulhi_epu16(a, b)) VECTOR(sad_epu8(a, b)) VECTOR(hadd_epi16(a, b)) VECTOR(hadd_epi32(a, b))
  VECTOR(hadds_epi16(a, b)) VECTOR(hsub_epi16(a, b)) VECTOR(hsub_epi32(a, b)) VECTOR(hsubs_epi16(a, b))
  VECTOR(maddubs_epi16(a, b)) VECTOR(mulhrs_epi16(a, b)) VECTOR(shuffle_epi8(a, b)) VECTOR(sign_epi8(a, b))
  VECTOR(sign_epi16(a, b)) VECTOR(sign_epi32(a, b)) VECTOR(slli_epi16(a, n)) VECTOR(srli_epi32(a, n))
  VECTOR(srai_epi16(a, n)) VECTOR(srli_epi64(a, 5)) VECTOR(blendv_epi8(a, b, a ^ b)) VECTOR(mpsadbw_epu8(a, b, 5))
  VECTOR(minpos_epu16(a)) VECTOR(cvtps_epi32(x)) VECTOR(cvttps_epi32(x)) VECTOR(cvtpd_epi32(p))
  VECTOR(cvttpd_epi32(p)) VECTOR(min_ps(x, y)) VECTOR(max_ps(x, y)) VECTOR(min_ss(x, y)) VECTOR(max_ss(x, y))
  VECTOR(cmplt_ss(x, y)) VECTOR(addsub_ps(x, y)) VECTOR(hadd_ps(x, y)) VECTOR(hsub_ps(x, y)) VECTOR(floor_ss(x, y))
  VECTOR(min_pd(p, q)) VECTOR(max_sd(p, q)) VECTOR(cmple_sd(p, q)) VECTOR(addsub_pd(p, q)) VECTOR(hadd_pd(p, q))
  VECTOR(ceil_sd(p, q)) VECTOR(rcp_ps(x)) VECTOR(rcp_ss(x)) VECTOR(rsqrt_ps(x * x)) VECTOR(floor_ps(x))
  VECTOR(cvtsd_ss(x, p)) VECTOR(cvtpd_ps(p)) VECTOR(dp_ps(x, y, 0x7d)) VECTOR(insert_ps(x, y, 0x94))
  VECTOR(blendv_ps(x, y, y))
  SCALAR(cvtss_si32(x)) SCALAR(cvttss_si64(x)) SCALAR(cvtsd_si64(p)) SCALAR(movemask_ps(x)) SCALAR(movemask_epi8(a))
  SCALAR(comilt_ss(x, y)) SCALAR(ucomige_sd(p, q)) SCALAR(testz_si128(a, ~a)) SCALAR(testc_si128(a, b))
  SCALAR(testnzc_si128(a, b)) SCALAR(crc32_u8(n, a[0])) SCALAR(crc32_u16(n, a[0])) SCALAR(crc32_u32(n, a[0]))
  SCALAR(crc32_u64(n, a[0]))
  out[count] = b;
  _mm_maskmoveu_si128(a, b, (char *)&out[count++]);
  _mm_sfence();
  _mm_pause();
  return count;
}
