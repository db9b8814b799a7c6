// AVX-512's intrinsics beside their definitions. mirc computes them with AVX2, so this runs without that extension.
#include <immintrin.h>

#include "../programs/samples.h"

typedef union {
  __m512i all;
  __m256i both[2];
  __m128i quarters[4];
  int words[16];
  short halves[32];
  signed char bytes[64];
  unsigned long longs[8];
} Wide;

__attribute__((always_inline)) static int check_permutations(Wide a, Wide b, Wide c) {
  Wide one = {_mm512_permutexvar_epi16(b.all, a.all)}, two = {_mm512_permutex2var_epi8(a.all, b.all, c.all)};
  Wide fields = {_mm512_multishift_epi64_epi8(b.all, a.all)};
  int wrong = 0;
  for (int at = 0; at < 64; at++) {
    unsigned long word = a.longs[at / 8], count = b.bytes[at] & 63;
    wrong += one.halves[at / 2] != a.halves[b.halves[at / 2] & 31];
    wrong += two.bytes[at] != (b.bytes[at] & 64 ? &c : &a)->bytes[count];
    wrong += fields.bytes[at] != (signed char)(word >> count | word << (-count & 63));
  }
  return wrong;
}

__attribute__((always_inline)) static int check_masks(Wide a, Wide b, unsigned mask) {
  Wide packed = {_mm512_mask_compress_epi32(b.all, mask, a.all)}, spread = {_mm512_mask_expand_epi32(b.all, mask, a.all)};
  Wide stored = b, loaded = {_mm512_mask_expandloadu_epi32(b.all, mask, &a)}, narrowed = b, scattered = b;
  __m512i backward = _mm512_set_epi32(-15, -14, -13, -12, -11, -10, -9, -8, -7, -6, -5, -4, -3, -2, -1, 0);
  Wide gathered = {_mm512_mask_i32gather_epi32(b.all, mask, backward, a.words + 15, 4)};
  _mm512_mask_i32scatter_epi32(scattered.words + 15, mask, backward, a.all, 4);
  _mm512_mask_compressstoreu_epi32(&stored, mask, a.all);
  _mm512_mask_cvtepi16_storeu_epi8(&narrowed, mask, a.all);
  int wrong = _ktestz_mask32_u8(mask, a.words[0]) != !(mask & a.words[0]), count = 0;
  wrong += _ktestc_mask32_u8(mask, a.words[0]) != !(~mask & a.words[0]);
  for (int at = 0; at < 16; at++) {
    int is_on = mask >> at & 1;
    wrong += spread.words[at] != (is_on ? a.words[count] : b.words[at]);
    wrong += gathered.words[at] != (is_on ? a.words[15 - at] : b.words[at]);
    wrong += scattered.words[15 - at] != (is_on ? a.words[at] : b.words[15 - at]);
    wrong += narrowed.bytes[at] != (is_on ? a.bytes[2 * at] : b.bytes[at]);
    if (is_on) wrong += packed.words[count++] != a.words[at];
  }
  for (; count < 16; count++) wrong += packed.words[count] != b.words[count];
  return wrong + !!memcmp(&packed, &stored, 64) + !!memcmp(&spread, &loaded, 64);
}

// These do on each half what the intrinsic of the same name for 256 bits does. `T` ends the name of their type.
#define IN_HALVES(T, call)                                              \
  {                                                                     \
    Wide whole, parts;                                                  \
    {                                                                   \
      __m512##T a = (__m512##T)x.all, b = (__m512##T)y.all;             \
      whole.all = (__m512i)_mm512_##call;                               \
    }                                                                   \
    for (int half = 0; half < 2; half++) {                              \
      __m256##T a = (__m256##T)x.both[half], b = (__m256##T)y.both[half]; \
      parts.both[half] = (__m256i)_mm256_##call;                        \
    }                                                                   \
    if (memcmp(&whole, &parts, 64)) wrong++, puts(#call);               \
  }
#define BINARY(name) IN_HALVES(i, name(a, b))
#define SHIFTS(kind, lanes) IN_HALVES(i, kind##_##lanes(a, count)) IN_HALVES(i, kind##i_##lanes(a, count[0]))

__attribute__((always_inline)) static int check_halves(Wide x, Wide y) {
  int wrong = 0;
  __m128i count = {y.bytes[0] & 71};
  BINARY(avg_epu8) BINARY(avg_epu16) BINARY(madd_epi16) BINARY(maddubs_epi16) BINARY(sad_epu8) BINARY(shuffle_epi8)
  BINARY(mulhi_epi16) BINARY(mulhi_epu16) BINARY(mulhrs_epi16)
  BINARY(packs_epi16) BINARY(packs_epi32) BINARY(packus_epi16) BINARY(packus_epi32)
  SHIFTS(sll, epi16) SHIFTS(sll, epi32) SHIFTS(sll, epi64) SHIFTS(srl, epi16) SHIFTS(srl, epi32) SHIFTS(srl, epi64)
  SHIFTS(sra, epi16) SHIFTS(sra, epi32)
  IN_HALVES(, permutevar_ps(a, b)) IN_HALVES(d, permutevar_pd(a, b))
  y.all &= 0x0000002f0000006f;
  BINARY(sllv_epi32) BINARY(srlv_epi32) BINARY(srav_epi32)
  y.all &= 0x6f;
  BINARY(sllv_epi64) BINARY(srlv_epi64)
  return wrong;
}

// AVX2 has no such shifts. A count beyond the lane's width shifts all its bits out.
__attribute__((always_inline)) static int check_shifts(Wide a, Wide counts) {
  counts.all &= 0x001f001700130057;
  Wide left = {_mm512_sllv_epi16(a.all, counts.all)}, right = {_mm512_srlv_epi16(a.all, counts.all)};
  Wide signs = {_mm512_srav_epi16(a.all, counts.all)}, long_signs = {_mm512_srav_epi64(a.all, counts.all & 127)};
  int wrong = 0;
  for (int at = 0; at < 32; at++) {
    int count = counts.halves[at] < 16 ? counts.halves[at] : 16, long_count = counts.longs[at / 4] & 127;
    wrong += left.halves[at] != (short)((unsigned)a.halves[at] << count);
    wrong += right.halves[at] != (short)((unsigned short)a.halves[at] >> count);
    wrong += signs.halves[at] != a.halves[at] >> count;
    wrong += long_signs.longs[at / 4] != (long)a.longs[at / 4] >> (long_count < 63 ? long_count : 63);
  }
  return wrong;
}

int main(void) {
  int wrong = 0;
  for (int round = 0; round < 20; round++) {
    Wide a, b, c;
    sample(&a, 64), sample(&b, 64), sample(&c, 64);
    Wide logic = {_mm512_ternarylogic_epi32(a.all, b.all, c.all, 0xca)}, dot = {_mm512_dpbusd_epi32(c.all, a.all, b.all)};
    Wide pairs = {_mm512_madd_epi16(_mm512_maddubs_epi16(a.all, b.all), c.all)};
    wrong += check_permutations(a, b, c) + check_masks(a, b, c.words[0]) + check_halves(a, b) + check_shifts(a, b);
    for (int at = 0; at < 16; at++) {
      unsigned sum = c.words[at];
      for (int byte = 4 * at; byte < 4 * at + 4; byte++) sum += (a.bytes[byte] & 255) * b.bytes[byte];
      __v4si quarter = _mm_madd_epi16(_mm_maddubs_epi16(a.quarters[at / 4], b.quarters[at / 4]), c.quarters[at / 4]);
      wrong += dot.words[at] != sum || pairs.words[at] != quarter[at % 4];
      wrong += logic.words[at] != (a.words[at] & b.words[at] | ~a.words[at] & c.words[at]);
    }
  }
  printf("%d wrong\n", wrong);
}
