/* Loops whose addresses and exit tests strength reduction rewrites, and branches that are split. */
#include "check.h"

#define ROLLED _Pragma("clang loop vectorize(disable) unroll(disable)")
struct triple { int a, b, c; };
static long cells[512];
static struct triple triples[64];

OPAQUE long column(const long *p, long rows, long stride) {
  long sum = 0;
  ROLLED for (long i = 0; i < rows; i++) sum = (sum ^ p[(i + 1) * stride]) + p[i * stride + 1];
  return sum;
}

OPAQUE void backward(long *to, const struct triple *from, long n, long skip) {
  ROLLED for (long i = n; i-- > 0;) to[n - i + skip] = from[i].a - from[i].c;
}

OPAQUE long early_exit(const struct triple *p, unsigned long bound, int wanted) {
  ROLLED for (unsigned long i = 0; i != bound; i++)
    if (p[i].b == wanted) return p[i].c;
  return -1;
}

OPAQUE long behind_the_step(long *p, long n) {
  long i = 0;
  ROLLED do {
    p[++i] += 3;
    if (p[i + 2] & 1) p[i - 1] ^= i;
  } while (i < n);
  return i;
}

OPAQUE long inclusive(const long *p, int low, int high) {
  long sum = 0;
  ROLLED for (int i = low; i <= high; i++) sum = sum / 2 + p[i];
  ROLLED for (int i = high; i >= low; i--) sum = sum / 2 - p[i];
  return sum;
}

OPAQUE unsigned narrow_counter(unsigned char from, unsigned char to, volatile unsigned *sum) {
  ROLLED do *sum = *sum * 3 + 1; while ((from += 5) != to);
  return *sum;
}

OPAQUE int junctions(int a, int b, double c, volatile int *out) {
  if (((a < b) & (c > 0.5)) | ((a == 3) & (b != 1))) *out += 1;
  if ((a > 1) | !(c < 1) | (b == 2)) return *out += 16;
  return a;
}

OPAQUE long fields(unsigned x, unsigned long y) {
  return (long)(x >> 7 & 255) * 16 + (long)(x >> 20 & 0x7ff) * 4096 + (y >> 40 & 0xffff) * 32;
}

int main(void) {
  for (int i = 0; i < 512; i++) cells[i] = i * 2654435761u >> 7;
  for (int i = 0; i < 64; i++) triples[i] = (struct triple){i * i, i + 100, 7 - i};
  for (long n = 0; n < 12; n++) {
    volatile unsigned sum = 0;
    backward(cells, triples, n, n & 3);
    printf("%ld %ld %ld", column(cells + 256, n, 7), column(cells + 256, n, -5), column(cells, n, 0));
    /* Times the stride, this bound wraps to that of a short loop. */
    printf(" %ld %ld", early_exit(triples, (1ul << 62) + 2, 100 + n), early_exit(triples, n, 105));
    printf(" %ld", inclusive(cells + 9, 3 - n, n - 2));
    printf(" %ld %u\n", behind_the_step(cells + 20, n), narrow_counter(250, n, &sum));
  }
  for (int i = 0; i < 48; i++) {
    volatile int out = 0;
    int result = junctions(i & 3, i >> 2 & 3, i < 16 ? 0 : i < 32 ? 0.75 : __builtin_nan(""), &out);
    printf("%d:%d ", result, out);
  }
  printf("%ld\n", fields(cells[7] * 977, cells[9] * 0x9e3779b97f4a7c15));
  show("cells", cells, sizeof cells);
}
