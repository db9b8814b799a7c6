/* Every operation that VSX does, on each kind of lane. */
#include "check.h"

#define VECTOR(name, lane) typedef lane name __attribute__((vector_size(16)));
VECTOR(s8, int8_t) VECTOR(s16, int16_t) VECTOR(s32, int32_t) VECTOR(s64, int64_t) VECTOR(f32, float)
VECTOR(u8, uint8_t) VECTOR(u16, uint16_t) VECTOR(u32, uint32_t) VECTOR(u64, uint64_t) VECTOR(f64, double)

OPAQUE void print(const char *what, u64 bits) { printf("%s %016lx %016lx\n", what, bits[0], bits[1]); }
#define SHOW(value) print(#value, (u64)(value));
#define LANES (16 / sizeof a[0])

#define ANY(T)                                                                                    \
  SHOW(a + b) SHOW(a - b) SHOW(a * b) SHOW(-a) SHOW(a == b) SHOW(a != b) SHOW(a < b) SHOW(a <= b)       \
  SHOW(a > b) SHOW(a >= b) SHOW(a + b[1]) SHOW(pick ? a : b)                                            \
  { T c = a; c[0] = b[LANES - 1]; SHOW(c) c = a; c[LANES - 1] = b[0]; SHOW(c) c[pick] = 7; SHOW(c) }

#define INTEGERS(T)                                                                                     \
  OPAQUE void on_##T(T a, T b, int pick) {                                                              \
    ANY(T) SHOW(a & b) SHOW(a | b) SHOW(a ^ ~b) SHOW(a << (b & 7)) SHOW(a >> (b & 7)) SHOW(a >> 3) \
    SHOW(__builtin_elementwise_min(a, b)) SHOW(__builtin_elementwise_max(a, b))                         \
    SHOW(__builtin_elementwise_add_sat(a, b)) SHOW(__builtin_elementwise_sub_sat(a, b))                 \
    SHOW(__builtin_elementwise_popcount(a)) printf("%ld\n", (long)__builtin_reduce_xor(a));             \
  }
INTEGERS(s8) INTEGERS(s16) INTEGERS(s32) INTEGERS(s64) INTEGERS(u8) INTEGERS(u16) INTEGERS(u32) INTEGERS(u64)

#define FLOATS(T, S, U)                                                                                 \
  OPAQUE void on_##T(T a, T b, int pick) {                                                              \
    ANY(T) SHOW(a / b) SHOW(__builtin_elementwise_abs(a)) SHOW(__builtin_elementwise_fma(a, b, a)) \
    SHOW(__builtin_elementwise_sqrt(a * a)) SHOW(__builtin_elementwise_copysign(a, b))                  \
    SHOW(__builtin_convertvector(a, S)) SHOW(__builtin_convertvector(a * a, U))                         \
    SHOW(__builtin_convertvector((S)a, T)) SHOW(__builtin_convertvector((U)a, T))                       \
    b[0] = __builtin_nan("");                                                                           \
    SHOW(a < b) SHOW(~(a < b)) SHOW((a < b) | (a > b)) SHOW((a == a) & (b == b)) SHOW(a != b)            \
  }
FLOATS(f32, s32, u32) FLOATS(f64, s64, u64)

OPAQUE void shuffles(s16 a, s16 b) {
  SHOW(__builtin_shufflevector(a, b, 0, 9, 2, 15, 7, 7, 8, 1)) SHOW(__builtin_shufflevector(a, b, 10, 10, 10, 10, 10, 10, 10, 10))
  SHOW(__builtin_shufflevector((s64)a, (s64)b, 1, 2)) SHOW(__builtin_shufflevector((s64)a, (s64)b, 2, 0))
  SHOW(__builtin_convertvector(__builtin_shufflevector(a, a, 0, 1, 2, 3), s32))
  SHOW(__builtin_convertvector(__builtin_shufflevector((u16)a, (u16)a, 4, 5, 6, 7), u32))
  SHOW(__builtin_convertvector(__builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), s8))
}

int main(int argc, char **argv) {
  u64 a = {0x8899aabb7f01fe80, 0x0123456789abcdef}, b = {0x7f99aa0080ff0280, 0xf123456789abcdef};
#define RUN(T) on_##T((T)a, (T)b, argc);
  RUN(s8) RUN(s16) RUN(s32) RUN(s64) RUN(u8) RUN(u16) RUN(u32) RUN(u64)
  on_f32((f32){1.5f, -2.25f, 300, 7}, (f32){-1, -2.25f, 0.125f, 9}, argc);
  on_f64((f64){-11.5, 3}, (f64){4, -0.3}, argc - 1);
  shuffles((s16)a, (s16)b);
}
