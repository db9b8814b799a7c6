// The empty assembly with which benchmarks hide values from the optimiser, and the spill that collectors ask for.
#include "check.h"

#define HIDE(T, ...) {                                  \
    T value;                                            \
    memset(&value, 0, sizeof value);                    \
    __VA_ARGS__;                                        \
    __asm__ volatile("" : "+r,m"(value) : : "memory");  \
    __asm__ volatile("" : : "r,m"(value) : "memory");   \
    show(#T, &value, sizeof value > 10 ? 10 : sizeof value); }

typedef struct { int a, b; } Pair;
typedef struct { char text[3]; } Odd;
typedef struct { long words[5]; } Large;

OPAQUE void hide(long n) {
  HIDE(long, value = n) HIDE(_Bool, value = n) HIDE(float, value = n) HIDE(double, value = n)
  HIDE(long double, value = n) HIDE(__int128, value = -n) HIDE(Pair, value.b = n) HIDE(Odd, value.text[2] = n)
  HIDE(Large, value.words[1] = n)
}

OPAQUE int is_on_stack(volatile long *start, volatile long *end, long complement) {
  for (; start < end; start++)
    if (~*start == complement) return 1;
  return 0;
}

OPAQUE int scan(long *end, long complement) { return is_on_stack(__builtin_frame_address(0), end, complement); }

OPAQUE int collect(long *end, long complement) {
  __builtin_unwind_init();
  volatile int is_found = scan(end, complement);
  return is_found;
}

OPAQUE long holds(long *end, long complement) {
  long held = ~complement;
  __asm__ volatile("" : "+r"(held));
  return collect(end, complement) ? held : 0;
}

int main(void) {
  long end;
  hide(1234);
  printf("%lx\n", holds(&end, 0x123456789abc));
}
