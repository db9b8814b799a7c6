// Loops that clang vectorises wider than a register, with products and quotients by constants.
#include <stdio.h>

#define SIDE 70

__attribute__((noinline)) void sharpen(const unsigned char *restrict in, unsigned char *restrict out, int bias, int n) {
    for (int i = SIDE; i < n - SIDE; i++) {
        int sum = (in[i] * 5 - in[i - 1] - in[i + 1] * 7 + in[i - SIDE] + in[i + SIDE] + bias) / 3;
        out[i] = sum < 0 ? 0 : sum > 255 ? 255 : sum;
    }
}

// Each store may change what a later load reads.
__attribute__((noinline)) void mix(int *a, int *b, const short *c, int n) {
#pragma clang loop vectorize_width(32)
    for (int i = 0; i < n; i++) {
        int old = a[i];
        a[i] = old / -7 + c[i] * 17;
        b[i] = (old % 1000) * 31 - a[i] / 10;
    }
}

int main(void) {
    static unsigned char image[SIDE * SIDE], sharp[SIDE * SIDE];
    static int a[300], b[300];
    static short c[300];
    unsigned state = 1, hash = 0;
    for (int i = 0; i < SIDE * SIDE; i++) image[i] = (state = state * 1664525 + 1013904223) >> 24;
    for (int i = 0; i < 300; i++) c[i] = a[i] = state = state * 1664525 + 1013904223;
    a[3] = -2147483647 - 1, a[4] = 2147483647;
    sharpen(image, sharp, 400, SIDE * SIDE);
    mix(a, b, c, 300);
    mix(b, b, c, 300);
    for (int i = 0; i < SIDE * SIDE; i++) hash = hash * 31 + sharp[i];
    for (int i = 0; i < 300; i++) hash = hash * 31 + a[i] * 3u + b[i];
    printf("%u\n", hash);
}
