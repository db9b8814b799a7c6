/* Loops of image, audio, text and hashing code, left to clang's vectoriser. The form is that of everyday.c. */
#include "kernel.h"

static inline int clamp(int v, int low, int high) { return v < low ? low : v > high ? high : v; }

KERNEL(cross_fade, uint8_t) {
  int weight = n & 255 | 64;
  EACH out[i] = (a[i] * weight + b[i] * (256 - weight) + 128) >> 8;
  return 0;
}
KERNEL(multiply_layers, uint8_t) { EACH out[i] = a[i] * b[i] / 255; return 0; }
KERNEL(blur, uint8_t) { EACH out[i] = (a[i] + 2 * a[i + 1] + a[i + 2] + 2) >> 2; return 0; }
KERNEL(shrink, uint8_t) { EACH out[i] = (a[2 * i] + a[2 * i + 1] + b[2 * i] + b[2 * i + 1] + 2) >> 2; return 0; }
KERNEL(edges, uint8_t) {
  EACH out[i] = clamp(__builtin_abs(a[i + 2] - a[i]) + __builtin_abs(b[i] - a[i + 1]), 0, 255);
  return 0;
}
KERNEL(chroma_to_red, uint8_t) { EACH out[i] = clamp((298 * (a[i] - 16) + 409 * (b[i] - 128) + 128) >> 8, 0, 255); return 0; }
KERNEL(squared_error, uint8_t) { uint32_t s = 0; EACH s += (a[i] - b[i]) * (a[i] - b[i]); return s; }
KERNEL(threshold, uint8_t) { EACH out[i] = a[i] > b[i] + 10 ? 255 : 0; return 0; }
KERNEL(swap_channels, uint8_t) {
  EACH out[3 * i] = a[3 * i + 2], out[3 * i + 1] = a[3 * i + 1], out[3 * i + 2] = a[3 * i];
  return 0;
}
KERNEL(pack_pixels, uint32_t) {
  EACH((uint16_t *)out)[i] = (a[i] >> 8 & 0xf800) | (a[i] >> 5 & 0x7e0) | (a[i] >> 3 & 0x1f);
  return 0;
}
KERNEL(quantise, float) {
  EACH((int16_t *)out)[i] = clamp((int)(a[i] * 40000.0f), -32768, 32767);
  return 0;
}
KERNEL(normalise, float) { EACH out[i] = ((const uint8_t *)a)[i] * (1.0f / 255) + b[i]; return 0; }
KERNEL(clip, float) { EACH { float x = a[i] * b[i]; x = x < -0.5f ? -0.5f : x; out[i] = x > 0.5f ? 0.5f : x; } return 0; }
KERNEL(modulate, int16_t) { EACH out[i] = (a[i] * b[i] + 0x4000) >> 15; return 0; }
KERNEL(downmix, int16_t) { EACH out[i] = (a[2 * i] + a[2 * i + 1]) >> 1; return 0; }
KERNEL(energy, int16_t) { uint32_t s = 0; EACH s += a[i] * a[i]; return s; }
KERNEL(peak, int16_t) { int most = 0; EACH most = __builtin_abs(a[i]) > most ? __builtin_abs(a[i]) : most; return most; }
KERNEL(three_taps, int16_t) {
  EACH out[i] = clamp((a[i] * 9000 + a[i + 1] * 15000 + a[i + 2] * -7000) >> 14, -32768, 32767);
  return 0;
}
KERNEL(scale_q31, int32_t) { EACH out[i] = (int64_t)a[i] * b[i] >> 31; return 0; }
KERNEL(to_hex, uint8_t) {
  EACH {
    uint8_t high = a[i] >> 4, low = a[i] & 15;
    out[2 * i] = high + (high < 10 ? '0' : 'a' - 10), out[2 * i + 1] = low + (low < 10 ? '0' : 'a' - 10);
  }
  return 0;
}
KERNEL(count_characters, uint8_t) { uint64_t s = 0; EACH s += (a[i] & 0xc0) != 0x80; return s; }
KERNEL(has_control, uint8_t) { int any = 0; EACH any |= a[i] < 2 && b[i] > 253; return any; }
KERNEL(checksum, uint16_t) { uint64_t s = 0; EACH s += a[i]; return s; }
KERNEL(byte_sum, uint8_t) { uint32_t s = 0; EACH s += a[i]; return s; }
KERNEL(avalanche, uint32_t) {
  EACH { uint32_t h = a[i]; h = (h ^ h >> 16) * 0x85ebca6b; h = (h ^ h >> 13) * 0xc2b2ae35; out[i] = h ^ h >> 16; }
  return 0;
}
KERNEL(stripes, uint64_t) { EACH { uint64_t k = a[i] ^ b[i]; out[i] += a[i] + (k & 0xffffffff) * (k >> 32); } return 0; }
KERNEL(hamming, uint32_t) { uint32_t s = 0; EACH s += __builtin_popcount(a[i] ^ b[i]); return s; }

const struct kernel kernels[] = {
    PLAIN(cross_fade, uint8_t), PLAIN(multiply_layers, uint8_t), ENTRY(blur, uint8_t, 1, 0, 1, 2, 1, 0),
    ENTRY(shrink, uint8_t, 1, 0, 2, 0, 2, 0), ENTRY(edges, uint8_t, 1, 0, 1, 2, 1, 0), PLAIN(chroma_to_red, uint8_t),
    PLAIN(squared_error, uint8_t), PLAIN(threshold, uint8_t), ENTRY(swap_channels, uint8_t, 3, 0, 3, 0, 1, 0),
    PLAIN(pack_pixels, uint32_t), PLAIN(quantise, float), PLAIN(normalise, float), PLAIN(clip, float),
    PLAIN(modulate, int16_t), ENTRY(downmix, int16_t, 1, 0, 2, 0, 1, 0), PLAIN(energy, int16_t), PLAIN(peak, int16_t),
    ENTRY(three_taps, int16_t, 1, 0, 1, 2, 1, 0), PLAIN(scale_q31, int32_t), ENTRY(to_hex, uint8_t, 2, 0, 1, 0, 1, 0),
    PLAIN(count_characters, uint8_t), PLAIN(has_control, uint8_t), PLAIN(checksum, uint16_t), PLAIN(byte_sum, uint8_t),
    PLAIN(avalanche, uint32_t), PLAIN(stripes, uint64_t), PLAIN(hamming, uint32_t),
    {0}};
