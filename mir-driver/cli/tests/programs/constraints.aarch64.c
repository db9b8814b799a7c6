// Inline assembly with flags, logical immediates and low vector registers; barriers and checksums.
#include <arm_acle.h>
#include <arm_neon.h>

#include "check.h"

OPAQUE int order(long a, long b) {
  int is_less;
  long is_below;
  __asm__("cmp %2, %3" : "=@cclt"(is_less), "=@cclo"(is_below) : "r"(a), "rI"(b));
  return is_less * 10 + is_below;
}

OPAQUE long masked(long a, int16x8_t v) {
  __asm__("and %0, %0, %1; eor %0, %0, %2" : "+&r"(a) : "L"(0xff0L), "rL"(0x12345L) : "p0", "z9");
  __asm__("mul %0.8h, %0.8h, %1.h[1]" : "+w"(v) : "x"(v + 1));
  return a + v[0];
}

OPAQUE unsigned checksum(uint64_t a) {
  __dmb(11), __dsb(15), __isb(15);
  return __crc32b(1, a) + __crc32h(2, a) + __crc32w(3, a) + __crc32d(4, a) + __crc32cb(5, a) + __crc32cd(6, a);
}

int main(void) {
  printf("%d %d %lx %x\n", order(-1, 1), order(1, -1), masked(0x7654, (int16x8_t){3, 4}), checksum(0x123456789abcdef));
}
