// The intrinsics of SSE to SSE4.2.
#include <nmmintrin.h>

#include "samples.h"

#define I(call) CHECK(__m128i, _mm_##call)
#define S(call) CHECK_WITH(floats, __m128, _mm_##call)
#define D(call) CHECK_WITH(doubles, __m128d, _mm_##call)
#define I1(name) I(name(a))
#define I2(name) I(name(a, b))
#define I3(name) I(name(a, b, c))
#define S1(name) S(name(a))
#define S2(name) S(name(a, b))
#define S3(name) S(name(a, b, c))
#define D1(name) D(name(a))
#define D2(name) D(name(a, b))
#define D3(name) D(name(a, b, c))

static void baseline(void) {
  S2(add_ss) S2(add_ps) S2(sub_ss) S2(sub_ps) S2(mul_ss) S2(mul_ps) S2(div_ss) S2(div_ps) S2(min_ss) S2(min_ps)
  S2(max_ss) S2(max_ps) S2(and_ps) S2(andnot_ps) S2(or_ps) S2(xor_ps) S2(cmpeq_ss) S2(cmpeq_ps) S2(cmplt_ss)
  S2(cmplt_ps) S2(cmple_ss) S2(cmple_ps) S2(cmpgt_ss) S2(cmpgt_ps) S2(cmpge_ss) S2(cmpge_ps) S2(cmpneq_ss)
  S2(cmpneq_ps) S2(cmpnlt_ss) S2(cmpnlt_ps) S2(cmpnle_ss) S2(cmpnle_ps) S2(cmpngt_ss) S2(cmpngt_ps) S2(cmpnge_ss)
  S2(cmpnge_ps) S2(cmpord_ss) S2(cmpord_ps) S2(cmpunord_ss) S2(cmpunord_ps) S2(comieq_ss) S2(comilt_ss) S2(comile_ss)
  S2(comigt_ss) S2(comige_ss) S2(comineq_ss) S2(ucomieq_ss) S2(ucomilt_ss) S2(ucomile_ss) S2(ucomigt_ss)
  S2(ucomige_ss) S2(ucomineq_ss) S2(unpackhi_ps) S2(unpacklo_ps) S2(move_ss) S2(movehl_ps) S2(movelh_ps) S1(rcp_ss)
  S1(rcp_ps) S1(cvtss_si32) S1(cvt_ss2si) S1(cvtss_si64) S1(cvttss_si32) S1(cvtt_ss2si) S1(cvttss_si64) S1(cvtss_f32)
  S1(movemask_ps) D2(add_sd) D2(add_pd) D2(sub_sd) D2(sub_pd) D2(mul_sd) D2(mul_pd) D2(div_sd) D2(div_pd) D2(min_sd)
  D2(min_pd) D2(max_sd) D2(max_pd) D2(and_pd) D2(andnot_pd) D2(or_pd) D2(xor_pd) D2(cmpeq_pd) D2(cmplt_pd)
  D2(cmple_pd) D2(cmpgt_pd) D2(cmpge_pd) D2(cmpord_pd) D2(cmpunord_pd) D2(cmpneq_pd) D2(cmpnlt_pd) D2(cmpnle_pd)
  D2(cmpngt_pd) D2(cmpnge_pd) D2(cmpeq_sd) D2(cmplt_sd) D2(cmple_sd) D2(cmpgt_sd) D2(cmpge_sd) D2(cmpord_sd)
  D2(cmpunord_sd) D2(cmpneq_sd) D2(cmpnlt_sd) D2(cmpnle_sd) D2(cmpngt_sd) D2(cmpnge_sd) D2(comieq_sd) D2(comilt_sd)
  D2(comile_sd) D2(comigt_sd) D2(comige_sd) D2(comineq_sd) D2(ucomieq_sd) D2(ucomilt_sd) D2(ucomile_sd) D2(ucomigt_sd)
  D2(ucomige_sd) D2(ucomineq_sd) D2(move_sd) D2(unpackhi_pd) D2(unpacklo_pd) D1(cvtpd_ps) D1(cvtpd_epi32)
  D1(cvtsd_si32) D1(cvttpd_epi32) D1(cvttsd_si32) D1(cvtsd_f64) D1(cvtsd_si64) D1(cvttsd_si64) D1(movemask_pd)
  D1(castpd_ps) D1(castpd_si128) S1(cvtps_pd) S1(cvtps_epi32) S1(cvttps_epi32) S1(castps_pd) S1(castps_si128)
  I1(cvtepi32_pd) I1(cvtepi32_ps) I1(cvtsi128_si32) I1(cvtsi128_si64) I1(movemask_epi8) I1(move_epi64)
  I1(castsi128_ps) I1(castsi128_pd) I2(add_epi8) I2(add_epi16) I2(add_epi32) I2(add_epi64) I2(adds_epi8)
  I2(adds_epi16) I2(adds_epu8) I2(adds_epu16) I2(avg_epu8) I2(avg_epu16) I2(madd_epi16) I2(max_epi16) I2(max_epu8)
  I2(min_epi16) I2(min_epu8) I2(mulhi_epi16) I2(mulhi_epu16) I2(mullo_epi16) I2(mul_epu32) I2(sad_epu8) I2(sub_epi8)
  I2(sub_epi16) I2(sub_epi32) I2(sub_epi64) I2(subs_epi8) I2(subs_epi16) I2(subs_epu8) I2(subs_epu16) I2(and_si128)
  I2(andnot_si128) I2(or_si128) I2(xor_si128) I2(sll_epi16) I2(sll_epi32) I2(sll_epi64) I2(sra_epi16) I2(sra_epi32)
  I2(srl_epi16) I2(srl_epi32) I2(srl_epi64) I2(cmpeq_epi8) I2(cmpeq_epi16) I2(cmpeq_epi32) I2(cmpgt_epi8)
  I2(cmpgt_epi16) I2(cmpgt_epi32) I2(cmplt_epi8) I2(cmplt_epi16) I2(cmplt_epi32) I2(packs_epi16) I2(packs_epi32)
  I2(packus_epi16) I2(unpackhi_epi8) I2(unpackhi_epi16) I2(unpackhi_epi32) I2(unpackhi_epi64) I2(unpacklo_epi8)
  I2(unpacklo_epi16) I2(unpacklo_epi32) I2(unpacklo_epi64) I(slli_epi16(a, 3)) I(slli_epi16(a, 70))
  I(slli_epi16(a, b[0] & 31)) I(slli_epi32(a, 3)) I(slli_epi32(a, 70)) I(slli_epi32(a, b[0] & 31)) I(slli_epi64(a, 3))
  I(slli_epi64(a, 70)) I(slli_epi64(a, b[0] & 31)) I(srli_epi16(a, 3)) I(srli_epi16(a, 70))
  I(srli_epi16(a, b[0] & 31)) I(srli_epi32(a, 3)) I(srli_epi32(a, 70)) I(srli_epi32(a, b[0] & 31)) I(srli_epi64(a, 3))
  I(srli_epi64(a, 70)) I(srli_epi64(a, b[0] & 31)) I(srai_epi16(a, 3)) I(srai_epi16(a, 70))
  I(srai_epi16(a, b[0] & 31)) I(srai_epi32(a, 3)) I(srai_epi32(a, 70)) I(srai_epi32(a, b[0] & 31)) I(slli_si128(a, 3))
  I(srli_si128(a, 9)) I(shuffle_epi32(a, 27)) I(shufflelo_epi16(a, 78)) I(shufflehi_epi16(a, 3))
  I(extract_epi16(a, 5)) I(insert_epi16(a, b[0], 2)) I(set1_epi8(a[0])) I(set1_epi16(a[0]))
  I(set_epi32(a[0], b[1], 0, c[1])) I(loadl_epi64(&a)) I(loadu_si32(&a)) I(cvtsi32_si128(a[1]))
  S(shuffle_ps(a, b, 99)) D(shuffle_pd(a, b, 1)) S(sqrt_ps(a * a)) S(sqrt_ss(a * a)) S(rsqrt_ps(a * a))
  S(rsqrt_ss(a * a)) D(sqrt_pd(a * a)) D(sqrt_sd(a, b * b)) D(cvtsd_ss((__m128)a, b)) D(cvtss_sd(a, _mm_cvtpd_ps(b)))
  D(cvtsi32_sd(a, 7)) CHECK(__m128i, (_mm_maskmoveu_si128(a, b, (char *)&c), c))
  CHECK(__m128i, (_mm_stream_si128(&c, a), _mm_clflush(&c), c))
  CHECK(int, (_mm_setcsr(_mm_getcsr()), _MM_GET_ROUNDING_MODE()))
}

__attribute__((target("sse4.2"), noinline)) static void extensions(void) {
  S2(addsub_ps) S2(hadd_ps) S2(hsub_ps) S1(movehdup_ps) S1(moveldup_ps) D2(addsub_pd) D2(hadd_pd) D2(hsub_pd)
  D1(movedup_pd) I1(abs_epi8) I1(abs_epi16) I1(abs_epi32) I2(hadd_epi16) I2(hadd_epi32) I2(hadds_epi16) I2(hsub_epi16)
  I2(hsub_epi32) I2(hsubs_epi16) I2(maddubs_epi16) I2(mulhrs_epi16) I2(shuffle_epi8) I2(sign_epi8) I2(sign_epi16)
  I2(sign_epi32) D3(blendv_pd) S3(blendv_ps) I3(blendv_epi8) I2(mullo_epi32) I2(mul_epi32) I2(min_epi8) I2(max_epi8)
  I2(min_epu16) I2(max_epu16) I2(min_epi32) I2(max_epi32) I2(min_epu32) I2(max_epu32) I2(testz_si128) I2(testc_si128)
  I2(testnzc_si128) I2(cmpeq_epi64) I2(packus_epi32) I2(cmpgt_epi64) I1(cvtepi8_epi16) I1(cvtepi8_epi32)
  I1(cvtepi8_epi64) I1(cvtepi16_epi32) I1(cvtepi16_epi64) I1(cvtepi32_epi64) I1(cvtepu8_epi16) I1(cvtepu8_epi32)
  I1(cvtepu8_epi64) I1(cvtepu16_epi32) I1(cvtepu16_epi64) I1(cvtepu32_epi64) I1(minpos_epu16) I(lddqu_si128(&a))
  I(alignr_epi8(a, b, 5)) I(blend_epi16(a, b, 0x5c)) I(mpsadbw_epu8(a, b, 5)) I(extract_epi8(a, 7))
  I(extract_epi32(a, 3)) I(extract_epi64(a, 1)) I(insert_epi8(a, b[0], 9)) I(insert_epi32(a, b[0], 2))
  I(insert_epi64(a, b[0], 1)) S(blend_ps(a, b, 6)) D(blend_pd(a, b, 1)) S(dp_ps(a, b, 0x73)) D(dp_pd(a, b, 0x31))
  S(insert_ps(a, b, 0x98)) S(floor_ps(a)) S(ceil_ss(a, b)) D(ceil_pd(a)) D(floor_sd(a, b)) I(crc32_u8(a[0], b[0]))
  I(crc32_u16(a[0], b[0])) I(crc32_u32(a[0], b[0])) I(crc32_u64(a[0], b[0])) I(cmpistrm(a, b, 4)) I(cmpistri(a, b, 4))
  I(cmpistra(a, b, 4)) I(cmpistrc(a, b, 4)) I(cmpistro(a, b, 4)) I(cmpistrs(a, b, 4)) I(cmpistrz(a, b, 4))
  I(cmpestrm(a, c[0] & 31, b, 9, 12)) I(cmpestri(a, c[0] & 31, b, 9, 12)) I(cmpestra(a, c[0] & 31, b, 9, 12))
  I(cmpestrc(a, c[0] & 31, b, 9, 12)) I(cmpestro(a, c[0] & 31, b, 9, 12)) I(cmpestrs(a, c[0] & 31, b, 9, 12))
  I(cmpestrz(a, c[0] & 31, b, 9, 12))
}

#define M2(name) CHECK(__m64, _mm_##name(a, b))
#define STORED(T, call) CHECK(T, (_mm_##call, a))

// Loads, stores, and the functions on 64 bits.
__attribute__((target("sse4.2"))) static void others(void) {
  M2(add_si64) M2(sub_si64) M2(avg_pu8) M2(avg_pu16) M2(hadd_pi16) M2(hadds_pi16) M2(hsub_pi32) M2(maddubs_pi16)
  M2(max_pu8) M2(min_pi16) M2(mul_su32) M2(mulhi_pu16) M2(mulhrs_pi16) M2(packs_pi16) M2(sad_pu8) M2(shuffle_pi8)
  M2(sign_pi32) CHECK(__m64, _mm_abs_pi8(a)) CHECK(__m64, _mm_alignr_pi8(a, b, 3)) CHECK(__m64, _mm_movemask_pi8(a))
  CHECK(__m64, _mm_cvtpi32_pd(a)) CHECK(__m64, _mm_cvtpi16_ps(a)) STORED(__m64, maskmove_si64(b, c, (char *)&a))
  STORED(__m64, stream_pi(&a, b)) S1(cvtps_pi8) S1(cvttps_pi32) D1(cvtpd_pi32) S(round_ps(a, 8)) D(round_sd(a, b, 11))
  S(extract_ps(a, 2)) S(cvtsi64_ss(a, b[1])) S(loadh_pi(a, (__m64 *)&b)) S(loadr_ps((float *)&a))
  D(loaddup_pd((double *)&a)) D(loadl_pd(a, (double *)&b)) I(loadu_si16(&a)) I(stream_load_si128(&a))
  I(bslli_si128(a, 5)) I(popcnt_u64(a[0])) I1(test_all_ones) I2(test_mix_ones_zeros)
  STORED(__m128i, stream_si32((int *)&a, b[0])) STORED(__m128i, storeu_si64(&a, b)) STORED(__m128d, storer_pd((double *)&a, b))
  STORED(__m128, stream_ps((float *)&a, b)) STORED(__m128, storeh_pi((__m64 *)&a, b))
  _mm_lfence(), _mm_mfence(), _mm_sfence(), _mm_pause(), _mm_prefetch(&state, _MM_HINT_T1), _mm_empty();
}

int main(void) {
  others();
  baseline();
  extensions();
}
