// An interpreter whose handlers jump to each other in `preserve_none`, with arguments in nearly all registers.
#include <stdio.h>

#ifdef __powerpc64__
#define JUMP return
#else
#define JUMP __attribute__((musttail)) return
#endif
#define STATE const char *code, long a, long b, long c, long d, long e, long f, long g, long h, long i, long j
#define HANDLER __attribute__((preserve_none)) long

typedef HANDLER Handler(STATE);
extern Handler *handlers[];

static long steps;

__attribute__((preserve_most, noinline)) static void count(long value) {
    char text[32];
    steps += snprintf(text, sizeof text, "%ld", value);
}

static HANDLER stop(STATE) { return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j; }

static HANDLER rotate(STATE) { JUMP handlers[*code - '0'](code + 1, b, c, d, e, f, g, h, i, j, a); }

static HANDLER mix(STATE) {
    count(a);
    JUMP handlers[*code - '0'](code + 1, a + i, b ^ j, c, d + a, e, f, g, h, i, j * 3);
}

Handler *handlers[] = {stop, rotate, mix};

int main(void) {
    for (long round = 0; round < 3; round++) {
        long result = rotate("1221121210", round, 2, 3, 4, 5, 6, 7, 8, 9, 10);
        printf("%ld %ld\n", result, steps);
    }
}
