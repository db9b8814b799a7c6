// Loops that a vectoriser makes averages, packings, dot products and wide products of, on all pairs of boundary values.
#include "check.h"

enum { KINDS = 16, COUNT = KINDS * KINDS };

static int64_t clamp(int64_t x, int64_t least, int64_t most) { return x < least ? least : x > most ? most : x; }

#define ONE_VECTOR_A_TRIP _Pragma("clang loop vectorize_width(16) interleave_count(1)")
#define MAP(name, Out, A, B, expression)                                                 \
  OPAQUE static void name(Out *restrict out, const A *a, const B *b) {                   \
    ONE_VECTOR_A_TRIP for (int i = 0; i < COUNT; i++) {                                  \
      A x = a[i];                                                                        \
      B y = b[i];                                                                        \
      out[i] = expression;                                                               \
    }                                                                                    \
  }
#define SUM(name, Out, A, B, expression)                                                 \
  OPAQUE static void name(Out *restrict out, const A *a, const B *b) {                   \
    Out sum = 0;                                                                         \
    ONE_VECTOR_A_TRIP for (int i = 0; i < COUNT - KINDS * 2; i++) {                      \
      A x = a[i];                                                                        \
      B y = b[i];                                                                        \
      sum += expression;                                                                 \
    }                                                                                    \
    *out = sum;                                                                          \
  }

// `N` is a narrow type and `W` one of twice the width and the same sign.
#define FOR_TYPE(DO, n, N, W)                                                            \
  DO(MAP, n##_average, N, N, N, ((W)x + y + 1) >> 1)                                     \
  DO(MAP, n##_difference, N, N, N, x > y ? (W)x - y : (W)y - x)                          \
  DO(MAP, n##_product, W, N, N, (W)x * y)                                                \
  DO(MAP, n##_high, N, N, N, (W)x * y >> 8 * sizeof(N))                                  \
  DO(MAP, n##_seventh, N, N, N, x / 7)                                                   \
  DO(MAP, n##_extended, W, N, N, (W)x - y)                                               \
  DO(SUM, n##_total, uint32_t, N, N, x)                                                  \
  DO(SUM, n##_dot, uint32_t, N, N, (uint32_t)x * y)
#define ALL(DO)                                                                          \
  FOR_TYPE(DO, s8, int8_t, int16_t)                                                      \
  FOR_TYPE(DO, u8, uint8_t, uint16_t)                                                    \
  FOR_TYPE(DO, s16, int16_t, int32_t)                                                    \
  FOR_TYPE(DO, u16, uint16_t, uint32_t)                                                  \
  FOR_TYPE(DO, s32, int32_t, int64_t)                                                    \
  FOR_TYPE(DO, u32, uint32_t, uint64_t)                                                  \
  DO(SUM, mixed_dot, uint32_t, uint8_t, int8_t, x * y)                                   \
  DO(SUM, byte_distance, uint32_t, uint8_t, uint8_t, abs(x - y))                         \
  DO(SUM, halfword_distance, uint32_t, uint16_t, uint16_t, abs(x - y))                   \
  DO(MAP, pack_s8, int8_t, int16_t, int16_t, clamp(x, INT8_MIN, INT8_MAX))               \
  DO(MAP, pack_s16, int16_t, int32_t, int32_t, clamp(y, INT16_MIN, INT16_MAX))           \
  DO(MAP, pack_s32, int32_t, int64_t, int64_t, clamp(y, INT32_MIN, INT32_MAX))           \
  DO(MAP, pack_su8, uint8_t, int16_t, int16_t, clamp(y, 0, UINT8_MAX))                   \
  DO(MAP, pack_su16, uint16_t, int32_t, int32_t, clamp(y, 0, UINT16_MAX))                \
  DO(MAP, pack_su32, uint32_t, int64_t, int64_t, clamp(y, 0, UINT32_MAX))                \
  DO(MAP, pack_u8, uint8_t, uint16_t, uint16_t, y > UINT8_MAX ? UINT8_MAX : y)           \
  DO(MAP, pack_u16, uint16_t, uint32_t, uint32_t, y > UINT16_MAX ? UINT16_MAX : y)       \
  DO(MAP, pack_u32, uint32_t, uint64_t, uint64_t, y > UINT32_MAX ? UINT32_MAX : y)       \
  DO(MAP, long_product, uint64_t, uint64_t, uint64_t, x * y)                             \
  DO(MAP, long_by_word, uint64_t, uint64_t, uint32_t, x * y)                             \
  DO(MAP, swap16, uint16_t, uint16_t, uint16_t, __builtin_bswap16(y))                    \
  DO(MAP, swap32, uint32_t, uint32_t, uint32_t, __builtin_bswap32(y))                    \
  DO(MAP, swap64, uint64_t, uint64_t, uint64_t, __builtin_bswap64(y))                    \
  DO(MAP, trailing, uint32_t, uint32_t, uint32_t, y ? __builtin_ctz(y) : 32)             \
  DO(MAP, rotate, uint32_t, uint32_t, uint32_t, x >> (y & 31) | x << (-y & 31))          \
  DO(MAP, widen, double, int32_t, int32_t, (double)((float)y / 3))                       \
  DO(MAP, narrow, float, int64_t, int64_t, (float)((double)y / 3))

#define DEFINE(KIND, ...) KIND(__VA_ARGS__)
ALL(DEFINE)

// The ends of the signed and the unsigned range, of `bits` bits and of half as many, and some numbers between.
static uint64_t boundary(int kind, int bits) {
  uint64_t sign = (uint64_t)1 << (bits - 1), half = (uint64_t)1 << bits / 2;
  uint64_t all[KINDS] = {
      0,        1,            -1,          sign,            sign - 1, sign + 1, half, half - 1,
      half / 2, half / 2 - 1, -(half / 2), -(half / 2) - 1, -half,    3,        -7,   0x0123456789abcdef,
  };
  return all[kind];
}

#define RUN(KIND, name, Out, A, B, expression)                                           \
  {                                                                                      \
    static A a[COUNT];                                                                   \
    static B b[COUNT];                                                                   \
    static Out out[COUNT];                                                               \
    fill(a, sizeof(A), 1);                                                               \
    fill(b, sizeof(B), 0);                                                               \
    name(out, a, b);                                                                     \
    report(#name, out, sizeof out);                                                      \
  }

// Fills an array of lanes of `size` bytes with the boundary values, turned by `turn` more places in each round.
OPAQUE static void fill(void *lanes, size_t size, int turn) {
  for (int i = 0; i < COUNT; i++) {
    uint64_t value = boundary((i + i / KINDS * turn) % KINDS, 8 * size);
    memcpy((char *)lanes + i * size, &value, size);
  }
}

OPAQUE static void report(const char *name, const void *out, size_t size) { show(name, out, size); }

int main(void) { ALL(RUN) }
