// `ymm` registers as operands of inline assembly.
#include <immintrin.h>

#include "../programs/samples.h"

#define WIDE(statements) CHECK_WITH(floats, __m256, ({ __m256 r; statements; r; }))

static inline __m256 in_named_registers(__m256 a, __m256 b) {
  register __m256 first asm("ymm9") = a;
  register __m256 second asm("ymm3") = b;
  register __m256 result asm("ymm14");
  asm("vsubps %%ymm3, %%ymm9, %%ymm14" : "=x"(result) : "x"(first), "x"(second));
  return result;
}

static inline __m256 after_a_jump(__m256 a, __m256 b) {
  asm goto("vaddps %1, %0, %0; vtestps %0, %1; jz %l[zero]" : "+x"(a) : "x"(b) : "cc" : zero);
  return a;
zero:
  return a * b;
}

int main(void) {
  WIDE(asm("vsubps %2, %1, %0" : "=x"(r) : "x"(a), "v"(b)))
  WIDE(asm("vsubps %2, %1, %0" : "=v"(r) : "Yz"(a), "xm"(b)))
  WIDE(asm("vmulps %2, %0, %0" : "=x"(r) : "0"(a), "m"(b)); r += a)
  WIDE(asm("vaddps %1, %1, %0; vsubps %2, %0, %0" : "=&x"(r) : "x"(a), "x"(b)))
  WIDE(asm("vinsertf128 $1, %x2, %t1, %0" : "=x"(r) : "x"(a), "x"(b)))
  WIDE(asm("vinsertf128 $1, %1, %t1, %0" : "=x"(r) : "x"(_mm256_extractf128_ps(a, 1))))
  WIDE(asm("vmovups %1, %0" : "=m"(r) : "x"((__m256){1, 2, 3, 4, 5, 6, 7, 8})))
  WIDE(asm("vmovaps %1, %0" : "=x"(r) : "x"((__m256){})))
  WIDE(r = a + b; asm volatile("vxorps %%ymm0, %%ymm0, %%ymm0; vmovaps %%xmm0, %%xmm1" ::: "ymm0", "xmm1"); r *= a - c)
  WIDE(r = in_named_registers(a, b) + in_named_registers(c, a))
  WIDE(r = after_a_jump(a, b))
}
