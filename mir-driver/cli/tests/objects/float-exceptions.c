// Float operations raise just the exceptions that C gives them, where the source has them.
#pragma STDC FENV_ACCESS ON
#include <fenv.h>
#include <math.h>

#include "../programs/check.h"

// `expression` has that value and raises just `expected`, and a later test of it raises nothing.
#define RAISES(expected, value, expression) {      \
    feclearexcept(FE_ALL_EXCEPT);                  \
    __auto_type result = expression;               \
    int raised = fetestexcept(FE_ALL_EXCEPT);      \
    feclearexcept(FE_ALL_EXCEPT);                  \
    CHECK(result == value);                        \
    CHECK(raised == (expected) && !fetestexcept(FE_ALL_EXCEPT)); }

#define DEFINE(name, T)                                                            \
  OPAQUE void name(T one, T large, T nan, unsigned long top) {                     \
    RAISES(0, 1, one < large) RAISES(0, 0, one >= large) RAISES(0, 1, one != nan)  \
    RAISES(0, 0, isless(one, nan)) RAISES(0, one, isless(nan, one) ? nan : one)    \
    RAISES(0, 1, (unsigned long)one) RAISES(0, top, (unsigned long)large)          \
    RAISES(0, 1, (unsigned)one) RAISES(0, large, (T)top)                           \
    RAISES(FE_INVALID, 0, one < nan) RAISES(FE_INVALID, 0, nan >= one)             \
  }
DEFINE(singles, float) DEFINE(doubles, double) DEFINE(long_doubles, long double)

typedef float Pair __attribute__((vector_size(8)));

OPAQUE void others(double one, double zero, unsigned long odd, Pair pair) {
  RAISES(FE_DIVBYZERO, 0, (one / zero, 0)) RAISES(FE_INEXACT, 0x1p64, (double)odd)
  RAISES(FE_INEXACT, 0, (unsigned long)(one / 2)) RAISES(0, 1, (pair / pair)[1])
  fesetround(FE_DOWNWARD);
  RAISES(FE_INEXACT, 0x1p64 - 2048, (double)odd)
  fesetround(FE_TONEAREST);
}

int main(void) {
  volatile unsigned long top = 3ul << 62;
  volatile float one = 1, nan = NAN;
  singles(one, top, nan, top), doubles(one, top, nan, top);
#ifdef __x86_64__
  // Elsewhere the run-time library decides.
  long_doubles(one, top, nan, top);
#endif
  others(one, one - one, top | -1, (Pair){one, one});
  puts("exact");
}
