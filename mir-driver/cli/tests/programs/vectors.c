// Vector operations at the width of a register, narrower and wider; and integers of odd and several words.
#include "samples.h"

#define VECTOR(name, T, lanes) typedef T name __attribute__((vector_size(lanes * sizeof(T))));
VECTOR(u8x16, unsigned char, 16) VECTOR(i8x16, signed char, 16) VECTOR(u8x4, unsigned char, 4)
VECTOR(u16x8, unsigned short, 8) VECTOR(i16x8, short, 8) VECTOR(i16x4, short, 4)
VECTOR(u32x4, unsigned, 4) VECTOR(i32x4, int, 4) VECTOR(i32x2, int, 2) VECTOR(u32x8, unsigned, 8)
VECTOR(u64x2, unsigned long, 2) VECTOR(i64x2, long, 2) VECTOR(i64x4, long, 4)
VECTOR(f32x4, float, 4) VECTOR(f64x2, double, 2) VECTOR(f64x4, double, 4)

#define BITS (8 * (int)sizeof a[0])
#define TO(T, value) __builtin_convertvector(value, T)

#define ORDERS(T)                                                                                  \
  CHECK(T, a == b) CHECK(T, a < b) CHECK(T, a >= b) CHECK(T, a >> 3) CHECK(T, a >> (b & BITS - 1)) \
  CHECK(T, a / 7) CHECK(T, a % 8) CHECK(T, a / (b & 63 | 1)) CHECK(T, __builtin_reduce_max(a))     \
  CHECK(T, __builtin_elementwise_min(a, b)) CHECK(T, __builtin_elementwise_add_sat(a, b))          \
  CHECK(T, __builtin_elementwise_sub_sat(a, b)) CHECK(T, a[b[0] & 1])
#define UNSIGNED(T)                                                                                \
  static void T##_checks(void) {                                                                   \
    ORDERS(T) CHECK(T, a * b + c) CHECK(T, a << (b & BITS - 1)) CHECK(T, a << 5 ^ ~b & c)          \
    CHECK(T, __builtin_elementwise_popcount(a)) CHECK(T, __builtin_reduce_add(a))                  \
  }
#define SIGNED(T) static void T##_checks(void) { ORDERS(T) }
UNSIGNED(u8x16) UNSIGNED(u8x4) UNSIGNED(u16x8) UNSIGNED(u32x4) UNSIGNED(u32x8) UNSIGNED(u64x2)
SIGNED(i8x16) SIGNED(i16x8) SIGNED(i32x4) SIGNED(i32x2) SIGNED(i64x2)

static void lanes(void) {
  CHECK(u8x16, __builtin_shufflevector(a, b, 15, 3, 17, 17, 0, 31, 8, 9, 10, 2, 22, 6, 6, 1, 30, 4))
  CHECK(u8x16, __builtin_shufflevector(a, b, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20))
  CHECK(u16x8, __builtin_shufflevector(a, a, 7, 0, 2, 5, 1, 1, 6, 3))
  CHECK(u32x4, __builtin_shufflevector(a, b, 7, 0, 1, 6))
  CHECK(u32x8, __builtin_shufflevector(a, b, 1, 5, 9, 13))
  CHECK(u8x4, TO(i64x4, a)) CHECK(i16x4, TO(i64x4, a)) CHECK(i64x4, TO(u8x4, a)) CHECK(u32x8, TO(u16x8, a))
  CHECK(u32x4, TO(f32x4, a)) CHECK(i32x4, TO(f64x4, a)) CHECK(u64x2, TO(f64x2, a))
  CHECK_WITH(floats, f32x4, TO(f64x4, a)) CHECK_WITH(floats, f32x4, TO(i16x4, a)) CHECK_WITH(floats, f32x4, a <= b)
  CHECK_WITH(doubles, f64x4, TO(f32x4, a / b)) CHECK_WITH(doubles, f64x2, TO(i32x2, -a)) CHECK_WITH(doubles, f64x2, a != b)
}

typedef unsigned __int128 u128;
static void wide(void) {
  CHECK(u128, a * b - c) CHECK(u128, a / (b | 1)) CHECK(u128, a << (b & 127)) CHECK(u128, (double)a)
  CHECK(__int128, a >> (b & 127)) CHECK(__int128, a < b) CHECK(__int128, a % 10) CHECK(unsigned long, (float)a)
  CHECK(u128, (u128)((unsigned _BitInt(70))a * (unsigned _BitInt(70))b)) CHECK(long, (long)((_BitInt(23))a / 5))
  CHECK(long, __builtin_mul_overflow(a, (unsigned long)b, &c)) CHECK(__int128, __builtin_mul_overflow(a, b >> 70, &c))
}

int main(void) {
  u8x16_checks(), u8x4_checks(), u16x8_checks(), u32x4_checks(), u32x8_checks(), u64x2_checks();
  i8x16_checks(), i16x8_checks(), i32x4_checks(), i32x2_checks(), i64x2_checks();
  lanes();
  wide();
}
