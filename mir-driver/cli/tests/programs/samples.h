// Seeded operands that favour boundary values, and a digest of results.
#include <stdio.h>
#include <string.h>

static unsigned long state = 1, digest;

static unsigned next(void) {
  state = state * 6364136223846793005ul + 1442695040888963407ul;
  return state >> 33;
}

__attribute__((noinline)) static void sample(void *to, unsigned size) {
  for (unsigned at = 0, kind = 0; at < size; at++) {
    if (next() % 3 == 0) kind = next() % 6;
    ((unsigned char *)to)[at] = kind == 0 ? 0 : kind == 1 ? 0xff : kind == 2 ? 0x80 : next();
  }
}

__attribute__((noinline)) static void absorb(const void *from, unsigned size) {
  for (unsigned at = 0; at < size; at++) digest = digest * 1099511628211ul + ((const unsigned char *)from)[at];
}

__attribute__((noinline)) static void report(const char *name) {
  printf("%s %lx\n", name, digest);
  digest = 0;
}

// Prints a digest of `expression` over many operands `a`, `b` and `c` of type `T`, which `fill` makes.
#define CHECK_WITH(fill, T, expression)          \
  for (int round = 0; round < 40; round++) {     \
    T operands[3];                               \
    fill(operands, sizeof operands);             \
    T a = operands[0], b = operands[1], c = operands[2]; \
    __typeof__(expression) result = expression;  \
    absorb(&result, sizeof result);              \
  }                                              \
  report(#T " " #expression);
#define CHECK(T, expression) CHECK_WITH(sample, T, expression)

#define FLOAT_SAMPLES(name, T)                                                                       \
  __attribute__((noinline)) static void name(void *to, unsigned size) {                              \
    for (unsigned at = 0; at < size / sizeof(T); at++) ((T *)to)[at] = ((int)(next() % 40) - 20) * 1.25 + (next() & 4 ? 0.125 : 0.5); \
  }
FLOAT_SAMPLES(floats, float)
FLOAT_SAMPLES(doubles, double)
