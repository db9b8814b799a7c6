/* Catches the traps of traps.mir, and finds each in the table. */
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <ucontext.h>

struct trap {
    int32_t instruction;
    uint32_t code;
    int32_t file;
    uint32_t line, column;
};
extern const struct trap __start_mirc_traps[], __stop_mirc_traps[];

long copy(long to, long from), pick(long choice, long unused);

static sigjmp_buf out;
static volatile uintptr_t address;

static void on_signal(int number, siginfo_t *info, void *context) {
    mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
#if defined __x86_64__
    address = registers->gregs[REG_RIP];
#elif defined __aarch64__
    address = registers->pc;
#else
    address = registers->gp_regs[32];
#endif
    siglongjmp(out, 1);
}

static void try(long (*function)(long, long), long a, long b) {
    if (!sigsetjmp(out, 1)) {
        printf("gives %ld\n", function(a, b));
        return;
    }
    for (const struct trap *trap = __start_mirc_traps; trap < __stop_mirc_traps; trap++) {
        if ((uintptr_t)&trap->instruction + trap->instruction == address) {
            const char *file = trap->file ? (const char *)&trap->file + trap->file : "nowhere";
            printf("%u at %s:%u:%u\n", trap->code, file, trap->line, trap->column);
        }
    }
}

int main(void) {
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    sigaction(SIGILL, &action, 0);
    sigaction(SIGTRAP, &action, 0);
    sigaction(SIGSEGV, &action, 0);
    static long word = 5;
    try(copy, (long)&word, (long)&word);
    try(copy, 0, 0);
    try(copy, 0, (long)&word);
    for (long choice = 0; choice < 3; choice++)
        try(pick, choice, 0);
}
