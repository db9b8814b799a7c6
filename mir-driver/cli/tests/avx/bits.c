// The operations that BMI, BMI2 and MOVBE do in one instruction, and the flags that those leave.
#include "../programs/samples.h"

#define ON(T, BITS, rotate, swap)                                     \
  CHECK(T, ~a & b)                                                    \
  CHECK(T, (~a & b) ? ~a & b : c)                                     \
  CHECK(T, a & (((T)1 << b % BITS) - 1))                              \
  CHECK(T, ({ T low = a & ~((T)-1 << b % BITS); low ? low : c; }))    \
  CHECK(T, ({ int count = 0; for (; a; a &= a - 1) count++, c = 3 * c + a; c + count; })) \
  CHECK(T, ({ T bit = a & -a; bit >> (BITS - 1) ? b : bit; }))        \
  CHECK(T, a & -b)                                                    \
  CHECK(T, a ^ (a - 1))                                               \
  CHECK(T, a ^ (b - 1))                                               \
  CHECK(T, rotate(a, 5) + rotate(b, BITS - 1) + b)                    \
  CHECK(T, swap(a) + b)                                               \
  CHECK(T, swap(a + b))

int main(void) {
  ON(unsigned short, 16, __builtin_rotateleft16, __builtin_bswap16)
  ON(unsigned, 32, __builtin_rotateleft32, __builtin_bswap32)
  ON(unsigned long, 64, __builtin_rotateright64, __builtin_bswap64)
}
