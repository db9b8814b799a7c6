// AVX-512's intrinsics beside their definitions. mirc computes them with SSE, so this runs without that extension.
#include <immintrin.h>

#include "../programs/samples.h"

typedef union {
  __m512i all;
  __m128i quarters[4];
  int words[16];
  signed char bytes[64];
} Wide;

int main(void) {
  int wrong = 0;
  for (int round = 0; round < 20; round++) {
    Wide a, b, c;
    sample(&a, 64), sample(&b, 64), sample(&c, 64);
    Wide logic = {_mm512_ternarylogic_epi32(a.all, b.all, c.all, 0xca)}, dot = {_mm512_dpbusd_epi32(c.all, a.all, b.all)};
    Wide pairs = {_mm512_madd_epi16(_mm512_maddubs_epi16(a.all, b.all), c.all)};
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
