// Strict operations on 256 bits raise what their lanes do, in either half, whether or not the result is read.
#include <fenv.h>
#include <stdio.h>

typedef float Floats __attribute__((vector_size(32)));
typedef double Doubles __attribute__((vector_size(32)));
typedef int Integers __attribute__((vector_size(32)));
typedef _Float16 Halves __attribute__((vector_size(16)));

// `a` has `odd` in one lane after the other, and 4 in the rest.
#define TRY(T, odd, operation)                                                  \
  for (int lane = 0; lane < 32 / sizeof((T){}[0]); lane++) {                    \
    T lanes = 4 - (T){};                                                        \
    lanes[lane] = odd;                                                          \
    volatile T stored = lanes;                                                  \
    feclearexcept(FE_ALL_EXCEPT);                                               \
    T a = stored;                                                               \
    (void)(operation);                                                          \
    printf(#T " " #odd " " #operation " %#x\n", fetestexcept(FE_ALL_EXCEPT));   \
  }

int main(void) {
  TRY(Floats, 0, 1 / a)
  TRY(Floats, 2, 1 / a)
  TRY(Doubles, 1e300, a * a)
  TRY(Doubles, 0.1, a * a + a)
  TRY(Floats, -1, __builtin_elementwise_sqrt(a))
  TRY(Floats, __builtin_inff(), __builtin_elementwise_fma(a, a, -a))
  TRY(Floats, 1e30f, __builtin_convertvector(a, Halves))
  TRY(Integers, 0x7fffffff, __builtin_convertvector(a, Floats))
}
