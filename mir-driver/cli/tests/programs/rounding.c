// Setting the direction of rounding, with a constant and with a variable, for every type that the processor rounds.
#include <fenv.h>
#include <stdio.h>

#pragma STDC FENV_ACCESS ON

static volatile float single = 3;
static volatile double twice = 3;
#ifndef __powerpc__
static volatile long double extended = 3;
#endif

__attribute__((noinline)) static void show(void) {
    static const int directions[] = {FE_TOWARDZERO, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
    int mode = __builtin_flt_rounds();
    printf("%d %d %a %a %a %a", mode, fegetround() == directions[mode], 1 / single, -1 / single, 1 / twice, -1 / twice);
#ifndef __powerpc__
    printf(" %La %La", 1 / extended, -1 / extended);
#endif
    printf(" %d\n", fetestexcept(FE_DIVBYZERO) != 0);
}

int main(void) {
    // The other bits of the control and status registers stay as they are.
    feraiseexcept(FE_DIVBYZERO);
    for (volatile int mode = 0; mode < 4; mode++) {
        __builtin_set_flt_rounds(mode);
        show();
    }
    __builtin_set_flt_rounds(2);
    show();
    __builtin_set_flt_rounds(0);
    show();
    __builtin_set_flt_rounds(3);
    show();
    __builtin_set_flt_rounds(1);
    show();
}
