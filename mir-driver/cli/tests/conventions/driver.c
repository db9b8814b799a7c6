// Joins the callers and callees of two compilers in all four ways, and prints a verdict for each signature.
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

struct Case {
    void (*caller)(void *callee);
    void *callee;
};
extern const struct Case mirc_cases[], llc_cases[];

_Alignas(16) unsigned char pool[4096], held[2048];
char wrong_argument, wrong_result, has_avx;

typedef int Words __attribute__((vector_size(16)));
typedef __int128 Quad __attribute__((vector_size(16)));

void fetch(va_list *list, int kind, void *to) {
    switch (kind) {
    case 0: *(int *)to = va_arg(*list, int); break;
    case 1: *(long *)to = va_arg(*list, long); break;
    case 2: *(double *)to = va_arg(*list, double); break;
    case 3: *(Words *)to = va_arg(*list, Words); break;
    case 4: *(__int128 *)to = va_arg(*list, __int128); break;
    case 5: *(Quad *)to = va_arg(*list, Quad); break;
    }
}

void fetch_windows(long **list, int kind, long *to) { *to = *(*list)++; }

// Overwrites every register that C's convention lets it.
__asm__(".text\n.globl scramble\n.type scramble, %function\nscramble:\n"
#if defined(__x86_64__)
        ".irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n notq %\\r\n.endr\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n pcmpeqb %xmm\\n, %xmm\\n\n.endr\n"
        "cmpb $0, has_avx(%rip)\n je 1f\n vzeroupper\n1: ret\n"
#elif defined(__aarch64__)
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18\n mov x\\n, 7\n.endr\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n"
        " movi v\\n\\().16b, 7\n.endr\n"
        ".irp n, 8, 9, 10, 11, 12, 13, 14, 15\n mov v\\n\\().d[1], x0\n.endr\n"
        "ret\n"
#else
        ".irp n, 0, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12\n li \\n, 7\n.endr\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13\n fneg \\n, \\n\n.endr\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19\n vspltisb \\n, 7\n.endr\n"
        "mtcrf 0xc7, 0\nblr\n"
#endif
);

static _Unwind_Reason_Code go_on(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                 struct _Unwind_Exception *exception, struct _Unwind_Context *context, void *data) {
    return _URC_NO_REASON;
}

// Unwinds to the nearest landing pad.
void unwind_to_caller(void) {
    static struct _Unwind_Exception exception;
    _Unwind_ForcedUnwind(&exception, go_on, NULL);
}

// What went wrong in the call, or null. A wrong call may damage anything, so it has a process of its own.
static const char *try_call(const struct Case *from, const struct Case *to) {
    static const char *const faults[] = {NULL, "a wrong argument", "a wrong result", "a lost register"};
    if (fork() == 0) {
        alarm(60);
        memcpy(held, pool, sizeof held);
        from->caller(to->callee);
        _exit(wrong_argument ? 1 : wrong_result ? 2 : memcmp(held, pool, sizeof held) ? 3 : 0);
    }
    int status;
    wait(&status);
    return WIFEXITED(status) && WEXITSTATUS(status) < 4 ? faults[WEXITSTATUS(status)] : "a crash";
}

int main(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
#if defined(__x86_64__)
    has_avx = __builtin_cpu_supports("avx") != 0;
#endif

    // With this bit clear in every byte no float is a NaN, which a move might change.
    unsigned long state = 1;
    for (int index = 0; index < sizeof pool; index++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        pool[index] = state >> 56 & ~0x40;
    }

    for (int index = 0; mirc_cases[index].caller; index++) {
        const struct Case *mirc = &mirc_cases[index], *llc = &llc_cases[index];
        const char *fault;
        if ((fault = try_call(mirc, mirc))) printf("%s from mirc to mirc\n", fault);
        else if (try_call(llc, llc)) puts("llc differs from itself");
        else if ((fault = try_call(mirc, llc))) printf("%s from mirc to llc\n", fault);
        else if ((fault = try_call(llc, mirc))) printf("%s from llc to mirc\n", fault);
        else puts("agreed");
    }
}
