// Compares conversions to a 16-bit float of `PRECISION` bits, and its fused multiply-add, with rounding on integers.
#include <float.h>
#include <math.h>

#include "../programs/check.h"

typedef unsigned __int128 u128;
uint16_t from_float(void *), from_double(void *), from_long_double(void *), from_i32(void *), from_i64(void *),
    from_u64(void *), from_i128(void *), from_u128(void *), fused(uint16_t, uint16_t, uint16_t);

enum {
  FRACTION = PRECISION - 1,
  INFINITE = 0x7fff >> FRACTION << FRACTION,
  // The exponent of the least subnormal number.
  LEAST = 2 - (1 << (14 - FRACTION)) - FRACTION,
};

static int width(u128 number) {
  int bits = 0;
  for (; number; number >>= 1) bits++;
  return bits;
}

// The short float nearest to `magnitude` times two to the `exponent`.
static uint16_t nearest(int is_negative, u128 magnitude, int exponent) {
  int last_place = width(magnitude) + exponent - PRECISION;
  if (last_place < LEAST || magnitude == 0) last_place = LEAST;
  int excess = last_place - exponent;
  u128 kept = magnitude == 0 || excess > 127 ? 0 : excess <= 0 ? magnitude << -excess : magnitude >> excess;
  if (excess > 0 && excess <= 127) {
    u128 rest = magnitude - (kept << excess), half = (u128)1 << (excess - 1);
    kept += rest > half || (rest == half && kept % 2);
  }
  u128 bits = ((u128)(last_place - LEAST) << FRACTION) + kept;
  return is_negative << 15 | (bits < INFINITE ? bits : INFINITE);
}

// A number of `bits` bits that is halfway between two short floats, or just beside that.
static u128 near_a_tie(int bits) {
  u128 tie = (u128)(1 << PRECISION | rand() % (1 << PRECISION) | 1) << (bits - PRECISION - 1);
  return tie + rand() % 3 - 1;
}

static void conversions(int sign) {
  int top = LEAST - 3 + rand() % (-2 * LEAST), factor = sign ? -1 : 1;
  u128 number = near_a_tie(24);
  float single = factor * ldexpf(number, top - 24);
  if (isnormal(single)) CHECK(from_float(&single) == nearest(sign, number, top - 24));
  number = near_a_tie(53);
  CHECK(from_double(&(double){factor * ldexp(number, top - 53)}) == nearest(sign, number, top - 53));
  number = near_a_tie(64);
  CHECK(from_long_double(&(long double){factor * ldexpl((uint64_t)number, top - 64)}) == nearest(sign, number, top - 64));

  number = near_a_tie(13 + rand() % 116);
  uint16_t positive = nearest(0, number, 0), expected = nearest(sign, number, 0);
  CHECK(from_u128(&number) == positive);
  if (width(number) < 128) CHECK(from_i128(&(__int128){factor * (__int128)number}) == expected);
  if (width(number) <= 64) CHECK(from_u64(&(uint64_t){number}) == positive);
  if (width(number) < 64) CHECK(from_i64(&(int64_t){factor * (int64_t)number}) == expected);
  if (width(number) < 32) CHECK(from_i32(&(int32_t){factor * (int32_t)number}) == expected);
}

static int significand_of(uint16_t x) { return x % (1 << FRACTION) | (x & INFINITE ? 1 << FRACTION : 0); }
static int exponent_of(uint16_t x) { return LEAST + (x & INFINITE ? ((x & INFINITE) >> FRACTION) - 1 : 0); }

static void fused_sum(uint16_t a, uint16_t b, uint16_t c) {
  __int128 product = significand_of(a) * significand_of(b) * ((a ^ b) >> 15 ? -1 : 1);
  __int128 addend = significand_of(c) * (c >> 15 ? -1 : 1);
  int exponent = exponent_of(a) + exponent_of(b), gap = exponent - exponent_of(c);
  if (product == 0 || addend == 0) return;
  // Past this distance, only the sign of the smaller term matters.
  int shift = abs(gap) < 90 ? abs(gap) : 90;
  __int128 scale = (__int128)1 << shift, sum = gap > 0 ? product * scale + addend : product + addend * scale;
  exponent = (gap > 0 ? exponent : exponent_of(c)) - shift;
  CHECK(fused(a, b, c) == nearest(sum < 0, sum < 0 ? -sum : sum, exponent));
}

static uint16_t any_finite(void) { return rand() % INFINITE | rand() % 2 << 15; }

int main(void) {
  uint16_t one_and_a_half = nearest(0, 3, -1);
  for (int round = 0; round < 20000; round++) {
    conversions(round % 2);
    fused_sum(any_finite(), any_finite(), any_finite());
    // Many of these products are ties.
    fused_sum(any_finite(), one_and_a_half, any_finite());
  }
  CHECK(from_double(&(double){-0.0}) == 0x8000 && from_double(&(double){-DBL_MIN}) == 0x8000);
  CHECK(from_double(&(double){DBL_MAX}) == INFINITE && from_double(&(double){-INFINITY}) == (0x8000 | INFINITE));
  CHECK(from_long_double(&(long double){LDBL_MAX}) == INFINITE && from_long_double(&(long double){LDBL_MIN}) == 0);
  CHECK(from_long_double(&(long double){INFINITY}) == INFINITE);
  CHECK((from_double(&(double){NAN}) & 0x7fff) > INFINITE);
  CHECK((from_long_double(&(long double){NAN}) & 0x7fff) > INFINITE);
  CHECK(from_i64(&(int64_t){0}) == 0 && from_i64(&(int64_t){INT64_MIN}) == nearest(1, 1, 63));
  CHECK(fused(INFINITE, one_and_a_half, 0x8000 | one_and_a_half) == INFINITE);
  puts("ok");
}
