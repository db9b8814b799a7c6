// The saved files beside this one define `relay` and `to_halves`:
//
//   __m256 relay(__m256 a, __m256 b, __m256 c, __m256 d) {
//     __m256 uppers = _mm256_permute2f128_ps(b, c, 0x31);
//     return subtract(uppers, _mm256_permute2f128_ps(a, d, 0x31)) + subtract(d, d);
//   }
//   __m128i to_halves(__m128 floats) { return _mm_cvtps_ph(floats, 0); }
#include <immintrin.h>
#include <stdio.h>

__m256 relay(__m256 a, __m256 b, __m256 c, __m256 d);
__m128i to_halves(__m128 floats);

__m256 subtract(__m256 a, __m256 b) { return a - b; }

int main(void) {
  __m256 result = relay((__m256){0, 0, 0, 0, 1, 2, 3, 4}, (__m256){0, 0, 0, 0, 7, 7, 7, 7},
                        (__m256){0, 0, 0, 0, 8, 8, 8, 8}, (__m256){0, 0, 0, 0, 6, 7, 8, 9});
  for (int lane = 0; lane < 8; lane++) printf("%g ", result[lane]);
  printf("%llx \n", to_halves((__m128){1})[0]);
}
