// The intrinsics of extensions after SSE4.2.
#include <cpuid.h>
#include <immintrin.h>

#include "samples.h"

#define WITH(features) __attribute__((target(features), noinline))
#define N(call) CHECK(__m128i, _mm_##call)
#define I(call) CHECK(__m256i, _mm256_##call)
#define S(call) CHECK_WITH(floats, __m256, _mm256_##call)
#define D(call) CHECK_WITH(doubles, __m256d, _mm256_##call)
#define MIDDLE ((const void *)("The indexes of a gather reach this far back, and as far ahead of the middle of it." + 40))
#define I2(name) I(name(a, b))
#define W(call) CHECK(unsigned long, call)

WITH("avx2") static void wide(void) {
  I2(shuffle_epi8) I2(packus_epi32) I2(packs_epi16) I2(madd_epi16) I2(maddubs_epi16) I2(sad_epu8) I2(avg_epu8)
  I2(hadd_epi16) I2(sign_epi8) I2(mulhrs_epi16) I2(testz_si256) I2(testc_si256) I2(testnzc_si256)
  I2(permutevar8x32_epi32) I(movemask_epi8(a)) I(blendv_epi8(a, b, c)) I(slli_epi32(a, b[0] & 63))
  I(sra_epi16(a, (__m128i){b[0] & 31})) I(sllv_epi32(a, b & 0x3f0000003f)) I(srlv_epi64(a, b & 127)) I2(srav_epi32)
  I(maskload_epi32((int *)&a, b)) CHECK(__m256i, (_mm256_maskstore_epi64((long long *)&a, b, c), a))
  S(min_ps(a, b)) S(hadd_ps(a, b)) S(floor_ps(a)) S(blendv_ps(a, b, c)) S(movemask_ps(a)) S(cvtps_epi32(a))
  S(dp_ps(a, b, 0x73)) CHECK(__m128, _mm_cmp_ss(a, b, _CMP_GT_OQ)) CHECK(__m128d, _mm_cmp_sd(a, b, _CMP_NGE_UQ))
  I(mpsadbw_epu8(a, b, 0x2e)) I(lddqu_si256(&a)) I2(testz_ps) I2(testc_pd) I2(testnzc_ps) N(testc_ps(a, b)) N(testnzc_pd(a, b))
  I2(permutevar_ps) I2(permutevar_pd) N(permutevar_ps(a, b)) N(permutevar_pd(a, b)) D(cvtpd_ps(a)) D(cvtpd_epi32(a))
  D(cvttpd_epi32(a)) I(i32gather_epi32(MIDDLE, (__v8si)a >> 29, 4)) I(mask_i64gather_epi64(a, MIDDLE, b >> 61, c, 2))
  I(i64gather_ps(MIDDLE, a >> 61, 1)) N(mask_i64gather_epi32(a, MIDDLE, b >> 61, c, 4))
  N(i32gather_pd(MIDDLE, (__v4si)a >> 29, 8))
  _mm256_zeroupper();
  _mm256_zeroall();
}

WITH("fma,f16c") static void fused(void) {
  S(fmaddsub_ps(a, b, c)) D(fmsubadd_pd(a, b, c)) S(cvtps_ph(a / b, 0)) S(cvtps_ph(a / b, 10)) N(cvtps_ph((__m128)a, 4))
}

WITH("rdrnd") static void noise(void) {
  unsigned short small;
  unsigned long long first, second;
  while (!_rdrand16_step(&small) || !_rdrand64_step(&first) || !_rdrand64_step(&second)) continue;
  printf("%d\n", first >> 16 != second >> 16);
}

WITH("bmi,bmi2,xsave") static void bits(void) {
  W(_pdep_u32(a, b)) W(_pdep_u64(a, b)) W(_pext_u32(a, b)) W(_pext_u64(a, b)) W(_bzhi_u32(a, b & 63))
  W(_bzhi_u64(a, b & 127)) W(_bextr_u64(a, b & 63, c & 63)) W(_xgetbv(0))
  W(({ unsigned long long sum; _addcarry_u64(c, a, b, &sum) * 3 + sum; }))
  W(({ unsigned difference; _subborrow_u32(c, a, b, &difference) * 3 + difference; }))
}

WITH("aes,pclmul") static void ciphers(void) {
  N(aesenc_si128(a, b)) N(aesenclast_si128(a, b)) N(aesdec_si128(a, b)) N(aesdeclast_si128(a, b)) N(aesimc_si128(a))
  N(aeskeygenassist_si128(a, 27)) N(clmulepi64_si128(a, b, 0x10))
}

WITH("sha") static void hashes(void) {
  N(sha1rnds4_epu32(a, b, 2)) N(sha1nexte_epu32(a, b)) N(sha1msg1_epu32(a, b)) N(sha1msg2_epu32(a, b))
  N(sha256rnds2_epu32(a, b, c)) N(sha256msg1_epu32(a, b)) N(sha256msg2_epu32(a, b))
}

int main(void) {
  unsigned leaf[4];
  if (__builtin_cpu_supports("avx2")) wide();
  if (__builtin_cpu_supports("fma")) fused();
  if (__get_cpuid(1, leaf, leaf + 1, leaf + 2, leaf + 3) && leaf[2] & bit_RDRND) noise();
  if (__builtin_cpu_supports("bmi2")) bits();
  if (__builtin_cpu_supports("aes")) ciphers();
  if (__get_cpuid_count(7, 0, leaf, leaf + 1, leaf + 2, leaf + 3) && leaf[1] & bit_SHA) hashes();
}
