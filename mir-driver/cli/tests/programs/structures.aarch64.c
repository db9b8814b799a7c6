// Loops with several structure loads alive at once, which compete for the same registers.
#include <arm_neon.h>

#include "check.h"

OPAQUE void blend(uint8_t *restrict to, const uint8_t *a, const uint8_t *b, int count) {
  for (int at = 0; at < count; at++) {
    uint8x8x3_t first = vld3_u8(a + 24 * at);
    uint8x8x4_t second = vld4_u8(b + 32 * at);
    uint16x8_t sum = vmlal_u8(vmull_u8(first.val[0], second.val[3]), first.val[2], second.val[1]);
    uint8x8x2_t both = {{vqrshrn_n_u16(sum, 7), vrhadd_u8(second.val[0], first.val[1])}};
    vst2_u8(to + 16 * at, both);
  }
}

OPAQUE void halve(uint8_t *restrict to, const uint8_t *from, int count) {
  uint8x16x4_t table = vld1q_u8_x4(from);
  for (int at = 0; at < count; at++) vst1_u8(to + 8 * at, vqtbl4_u8(table, vshr_n_u8(vld1_u8(from + 8 * at), 2)));
}

int main(void) {
  static uint8_t from[1024], to[512];
  for (int at = 0; at < 1024; at++) from[at] = at * at >> 3;
  for (int count = 0; count < 24; count++) {
    blend(to, from, from + 5, count);
    show("blend", to, sizeof to);
    halve(to, from + count, count);
    show("halve", to, sizeof to);
  }
}
