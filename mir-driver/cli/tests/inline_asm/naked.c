// Naked functions find their parameters, on the stack too, where the caller left them.
#include <stdio.h>

#if defined __x86_64__
#define ADD "lea %c0(%%rdi), %%rax; add 32(%%rsp), %%rax; ret"
#elif defined __aarch64__
#define ADD "ldr x1, [sp, 8]; add x0, x0, x1; add x0, x0, %0; ret"
#else
#define ADD "ld 4, 104(1); add 3, 3, 4; addi 3, 3, %0; blr"
#endif

__attribute__((naked)) long first_plus_last(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
    __asm__(ADD :: "i"(100));
}

int main(void) {
    long (*volatile pointer)(long, long, long, long, long, long, long, long, long, long) = first_plus_last;
    printf("%ld %ld\n", first_plus_last(1, 0, 0, 0, 0, 0, 0, 0, 0, 20), pointer(2, 0, 0, 0, 0, 0, 0, 0, 0, 30));
}
