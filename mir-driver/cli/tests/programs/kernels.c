/* Loops for the pipeliner, at every small trip count: carried values, narrow counters, flags and overlapping pointers. */
#include <stdint.h>
#include <stdio.h>

#define KERNEL(name) __attribute__((noinline)) uint32_t name(int n, uint32_t *out, const uint32_t *a, const uint32_t *b)

KERNEL(scale) { for (long i = 0; i < n; i++) out[i] = a[i] * b[i] + 7; return 0; }
KERNEL(backwards) { for (int i = n - 1; i >= 0; i--) out[i] = (a[i] + b[i]) * a[i]; return 0; }
KERNEL(distance) { for (int i = 0; i < n; i++) out[i + 3] = out[i] * 5 + a[i]; return 0; }
KERNEL(indexed) { for (unsigned i = 0; i != (unsigned)n; i++) out[i] = a[i] * i + (b[i] >> (i & 7)); return 0; }
KERNEL(histogram) { for (int i = 0; i < n; i++) out[a[i] & 3] += b[i]; return 0; }
KERNEL(constant) { for (int i = 0; i < 37; i++) out[i] = a[i] * b[i] + n; return 0; }
KERNEL(clamp) {
  for (int i = 0; i < n; i += 2) {
    int32_t v = (int32_t)(a[i] * b[i + 1]) >> 14;
    out[i] = v > 32767 ? 32767 : v < -32768 ? -32768 : v;
  }
  return 0;
}
KERNEL(filter) {
  uint32_t x1 = 1, x2 = 2, x3 = 3;
  for (const uint32_t *end = a + n; a != end; a++) {
    uint32_t x0 = *a;
    *out++ = x0 * x1 + x2 * x3;
    x3 = x2, x2 = x1, x1 = x0;
  }
  return x3 ^ x1;
}
KERNEL(ring) {
  uint32_t x = 1, y = 2, z = 3;
  for (int i = 0; i < n; i++) {
    uint32_t t = x;
    out[i] = a[i] * x + b[i] * z;
    x = y, y = z, z = t;
  }
  return x * 8 + y;
}

int main(void) {
  static uint32_t (*const kernels[])(int, uint32_t *, const uint32_t *, const uint32_t *) = {
      scale, backwards, distance, indexed, histogram, constant, clamp, filter, ring};
  for (unsigned k = 0; k < sizeof kernels / sizeof *kernels; k++) {
    uint32_t hash = 0, data[256];
    for (int n = 0; n < 36; n++)
      for (int apart = -9; apart <= 10; apart++) {
        for (int i = 0; i < 256; i++) data[i] = (i + n) * 2654435761u;
        hash = hash * 31 + kernels[k](n, data + (apart == 10 ? 200 : 64 + apart), data + 64, data + 128);
        for (int i = 0; i < 256; i++) hash = hash * 31 + data[i];
      }
    printf("%u %08x\n", k, hash);
  }
}
