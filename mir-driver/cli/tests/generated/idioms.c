/* Each idiom on vectors of several lengths, against the same expression on one lane at a time. */
#include "../programs/check.h"

typedef int8_t s8;
typedef uint8_t u8;
typedef int16_t s16;
typedef uint16_t u16;
typedef int32_t s32;
typedef uint32_t u32;
typedef int64_t s64;
typedef uint64_t u64;

enum { COUNT = 512 };
static u64 first[COUNT], second[COUNT], by_vector[COUNT], by_lane[COUNT];

/* Every pair of sixteen numbers at and beside the bounds of that size, and then noise. */
OPAQUE static void fill(size_t size) {
  u64 sign = 1ull << (8 * size - 1), noise = 88172645463325252u;
  u64 bounds[16] = {0, 1, 2, 3, -1, -2, -3, sign, sign + 1, sign - 1, sign - 2, sign / 2, -sign / 2, 127, 128, 255};
  for (size_t i = 0; i < sizeof first / size; i++) {
    noise ^= noise << 13, noise ^= noise >> 7, noise ^= noise << 17;
    u64 a = i < 256 ? bounds[i % 16] : noise, b = i < 256 ? bounds[i / 16] : noise >> 32;
    memcpy((char *)first + i * size, &a, size);
    memcpy((char *)second + i * size, &b, size);
  }
}

#define PRAGMA(text) _Pragma(#text)
#define EACH(lanes) PRAGMA(clang loop vectorize_width(lanes) interleave_count(1) unroll(disable)) for (int i = 0; i < COUNT; i++)
#define LOOP(name, lanes, In, Out, Wide, update)                                             \
  OPAQUE static void name##_##lanes(Out *restrict out, const In *restrict x, const In *restrict y) { \
    Out sum = 0;                                                                             \
    EACH(lanes) {                                                                            \
      Wide a = x[i], b = y[i];                                                               \
      update;                                                                                \
    }                                                                                        \
    out[0] += sum;                                                                           \
  }
#define AGREES(name, lanes)                                       \
  (memset(by_vector, 0, sizeof by_vector), name##_##lanes((void *)by_vector, (void *)first, (void *)second), \
   !memcmp(by_vector, by_lane, sizeof by_lane))
#define IDIOM(name, In, Out, Wide, update)                       \
  LOOP(name, 1, In, Out, Wide, update)                           \
  LOOP(name, 4, In, Out, Wide, update)                           \
  LOOP(name, 16, In, Out, Wide, update)                          \
  __attribute__((constructor)) static void name(void) {          \
    fill(sizeof(In));                                            \
    memset(by_lane, 0, sizeof by_lane);                          \
    name##_1((void *)by_lane, (void *)first, (void *)second);    \
    CHECK(AGREES(name, 4));                                      \
    CHECK(AGREES(name, 16));                                     \
    show(#name, by_lane, sizeof by_lane);                        \
  }
#define MAP(name, In, Out, Wide, expression) IDIOM(name, In, Out, Wide, out[i] = (expression))
#define SUM(name, In, Out, Wide, expression) IDIOM(name, In, Out, Wide, sum += (expression))
#define ALL_SMALL(kind, name, Out, expression) \
  kind(name##_s8, s8, Out, s32, expression)    \
  kind(name##_u8, u8, Out, s32, expression)    \
  kind(name##_s16, s16, Out, s32, expression)  \
  kind(name##_u16, u16, Out, s32, expression)

#define ABS(x) __builtin_elementwise_abs(x)
#define CLAMP(x, least, most) __builtin_elementwise_min(__builtin_elementwise_max(x, least), most)

ALL_SMALL(MAP, rounded_down, u16, (a + b) >> 1)
ALL_SMALL(MAP, ceiling, u16, (a + b + 1) >> 1)
ALL_SMALL(MAP, distance, u32, ABS(a - b))
ALL_SMALL(MAP, product, u32, (u32)a * b)
ALL_SMALL(MAP, high_half, u16, (u32)a * b >> 16)
ALL_SMALL(MAP, fraction, u16, ((u32)a * b + 0x4000) >> 15)
ALL_SMALL(MAP, rounded, u32, (a + 8) >> 4)
ALL_SMALL(MAP, to_unsigned, u8, CLAMP(3 * a - b, 0, 255))
ALL_SMALL(MAP, to_signed, s8, CLAMP(3 * a - b, -128, 127))
ALL_SMALL(MAP, weighted, s16, CLAMP((a * 9000 - b * 7000 + 64) >> 7, -32768, 32767))
ALL_SMALL(MAP, field, u32, x[2 * i] * 3 + y[2 * i + 1])
ALL_SMALL(SUM, lanes, u32, a)
ALL_SMALL(SUM, long_lanes, u64, a)
ALL_SMALL(SUM, dot, u32, (u32)a * b)
ALL_SMALL(SUM, long_dot, u64, (s64)a * b)
ALL_SMALL(SUM, distances, u32, ABS(a - b))
ALL_SMALL(SUM, count, u64, a < b)
SUM(mixed_dot, u8, u32, s32, a * (s8)b)
SUM(squares, u8, u32, s32, (a - b) * (a - b))
SUM(short_distances, u8, u16, s32, ABS(a - b))
MAP(scaled, u16, u32, u32, a * 40000 + b * 300)
MAP(pairs, s16, u32, s32, (u32)(x[2 * i] * y[2 * i]) + x[2 * i + 1] * y[2 * i + 1])
MAP(luma, u8, u8, s32, (77 * x[4 * i] + 150 * x[4 * i + 1] + 29 * x[4 * i + 2]) >> 8)
MAP(blend, u8, u8, s32, a * b / 255)
MAP(lower_case, u8, u8, s32, a >= 'A' && a <= 'Z' ? a + 32 : a)
MAP(to_words, s32, u16, s32, CLAMP(a, 0, 65535))
MAP(to_bytes, u32, u8, u32, a < 255 ? a : 255)
MAP(to_doublewords, s64, s32, s64, CLAMP(a, (s64)INT32_MIN, (s64)INT32_MAX))
MAP(long_high_half, s32, s32, s64, a * b >> 32)
MAP(long_average, u32, u32, u64, (a + b + 1) >> 1)
MAP(ones_u8, u8, u8, u8, __builtin_popcountg(a))
MAP(ones_u16, u16, u16, u16, __builtin_popcountg(a))
MAP(ones_u32, u32, u32, u32, __builtin_popcountg(a))
MAP(ones_u64, u64, u64, u64, __builtin_popcountg(a))
MAP(reversed_u8, u8, u8, u8, __builtin_bitreverse8(a))
MAP(reversed_u32, u32, u32, u32, __builtin_bitreverse32(a))
MAP(tenth_u8, u8, u8, u8, a / 10)
MAP(seventh_s8, s8, s8, s8, a / 7)
MAP(magnitude_s8, s8, s8, s8, ABS(a))
MAP(magnitude_s16, s16, s16, s16, ABS(a))
MAP(words_left, u16, u16, u16, a << (b & 15))
MAP(words_right, u16, u16, u16, a >> (b & 15))
MAP(signed_words_right, s16, s16, s16, a >> (b & 15))
MAP(gray, u8, u8, s32, (77 * x[3 * i] + 150 * x[3 * i + 1] + 29 * x[3 * i + 2]) >> 8)
MAP(to_double, u32, double, u32, a)
MAP(long_to_double, s64, double, s64, a)
MAP(from_float, u32, u32, u32, (float)(a & ~255u) + 0.5f)
MAP(float_to_byte, u8, u8, float, a * 0.75f)
MAP(nearest, s32, float, float, __builtin_roundf(a * 0.5f) + __builtin_roundf(b * 0.49999997f))
MAP(nearest_double, s64, double, double, __builtin_round(a * 0.5) + __builtin_round(b * 0.49999999999999994))
MAP(negated_product, s16, float, float, __builtin_fmaf(a, b, b * -a))
MAP(lesser, float, float, float, a < b ? a : b)
MAP(greater, double, double, double, a < b ? b : a)

int main(void) {}
