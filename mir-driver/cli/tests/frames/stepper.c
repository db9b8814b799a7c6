// Stops before every instruction of each shape and unwinds. The caller's registers must be those that it had at entry.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unwind.h>

#include "shapes.h"

extern char __start_stepped[], __stop_stepped[];

// The DWARF numbers of the registers that a callee keeps.
#if defined __x86_64__
#define PROGRAM_COUNTER(context) (context)->uc_mcontext.gregs[REG_RIP]
static const int kept[] = {3, 6, 12, 13, 14, 15};
#elif defined __aarch64__
#define PROGRAM_COUNTER(context) (context)->uc_mcontext.pc
static const int kept[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 72, 73, 74, 75};
#else
#define PROGRAM_COUNTER(context) (context)->uc_mcontext.gp_regs[32]
static const int kept[] = {14, 24, 25, 26, 27, 28, 29, 30, 31, 60, 61, 62, 63};
#endif
enum { KEPT = sizeof kept / sizeof *kept };

struct caller {
  uintptr_t address, stack_pointer, registers[KEPT];
};
static struct caller at_entry;
static const struct shape *shape;
static volatile long steps;

static int is_stepped(uintptr_t address) {
  return address >= (uintptr_t)__start_stepped && address < (uintptr_t)__stop_stepped;
}

struct walk {
  int has_met_shape;
  struct caller caller;
};

// Notes the first frame above those of the shapes.
static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *state) {
  struct walk *walk = state;
  uintptr_t address = _Unwind_GetIP(frame);
  walk->has_met_shape |= is_stepped(address);
  if (is_stepped(address) || !walk->has_met_shape) return _URC_NO_REASON;
  walk->caller.address = address;
  walk->caller.stack_pointer = _Unwind_GetCFA(frame);
  for (int place = 0; place < KEPT; place++) walk->caller.registers[place] = _Unwind_GetGR(frame, kept[place]);
  return _URC_END_OF_STACK;
}

__attribute__((used)) static void check(uintptr_t address) {
  struct walk walk = {0};
  _Unwind_Backtrace(visit, &walk);
  if (steps++ == 0) at_entry = walk.caller;
  if (!walk.caller.address || memcmp(&walk.caller, &at_entry, sizeof at_entry)) {
    printf("%s: the caller is lost at byte %#lx of the section\n", shape->name, address - (uintptr_t)__start_stepped);
    exit(1);
  }
}

#ifdef __x86_64__
// The processor traps after each instruction while this flag is set.
enum { TRAP_FLAG = 0x100, STOP = SIGTRAP };
static volatile int is_stepping;

static void stopped(int number, siginfo_t *info, void *state) {
  ucontext_t *context = state;
  context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
  if (is_stepping) context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
  if (is_stepped(PROGRAM_COUNTER(context))) check(PROGRAM_COUNTER(context));
}

static void prepare(void) {}
static void begin(void) { is_stepping = 1, raise(STOP); }
static void end(void) { is_stepping = 0; }
#else
// Every instruction but the current one is replaced by zeros, which are illegal.
enum { STOP = SIGILL };
static uint32_t *original, *current;

#ifdef __powerpc64__
// Calls `check` from a frame that leads the unwinder to the interrupted code. The kernel has such a one, but not qemu.
void check_below(uintptr_t address, void *registers);
__asm__(".macro saved_in column, word\n"
        "  .cfi_escape 0x10, \\column, 3, 0x8f, ((8 * \\word) & 0x7f) | 0x80, (8 * \\word) >> 7\n"  // At r31 + 8 * word.
        ".endm\n"
        ".pushsection .text\n"
        "check_below:\n"
        "  .cfi_startproc; .cfi_signal_frame; .cfi_return_column 67\n"
        "  mflr 0; std 0, 16(1); std 31, -8(1); stdu 1, -48(1); mr 31, 4\n"
        "  .cfi_escape 0x0f, 3, 0x8f, 8, 0x06\n"  // The frame's address is the saved r1.
        "  .irp n, 0, 2, 12, 14, 24, 25, 26, 27, 28, 29, 30, 31; saved_in \\n, \\n; .endr\n"
        "  .irp n, 60, 61, 62, 63; saved_in \\n, (\\n+16); .endr\n"
        "  saved_in 65, 36; saved_in 67, 32\n"
        "  bl check; nop\n"
        "  addi 1, 1, 48; ld 31, -8(1); ld 0, 16(1); mtlr 0; blr\n"
        "  .cfi_endproc\n"
        ".popsection");
#endif

static void write_word(uint32_t *place, uint32_t word) {
  *place = word;
  __builtin___clear_cache((char *)place, (char *)(place + 1));
}

static void end(void) {
  if (current) write_word(current, 0);
  current = 0;
}

static void stopped(int number, siginfo_t *info, void *state) {
  uintptr_t address = PROGRAM_COUNTER((ucontext_t *)state);
  if (!is_stepped(address)) abort();
  end();
  current = (uint32_t *)address;
  write_word(current, original[current - (uint32_t *)__start_stepped]);
#ifdef __powerpc64__
  check_below(address, ((ucontext_t *)state)->uc_mcontext.gp_regs);
#else
  check(address);
#endif
}

static void prepare(void) {
  size_t size = __stop_stepped - __start_stepped;
  char *page = (char *)((uintptr_t)__start_stepped & -4096);
  original = memcpy(malloc(size), __start_stepped, size);
  mprotect(page, __stop_stepped - page, PROT_READ | PROT_WRITE | PROT_EXEC);
  memset(__start_stepped, 0, size);
  __builtin___clear_cache(__start_stepped, __stop_stepped);
}

static void begin(void) {}
#endif

// Keeps distinct values in the registers that the shape must save.
__attribute__((noinline)) static void call(long argument) {
  static volatile long numbers[6] = {101, 102, 103, 104, 105, 106};
  static volatile double reals[2] = {107, 108};
  long a = numbers[0]++, b = numbers[1]++, c = numbers[2]++, d = numbers[3]++, e = numbers[4]++, f = numbers[5]++;
  double x = reals[0]++, y = reals[1]++;
  begin();
  shape->run(argument);
  end();
  numbers[0] = a + 7, numbers[1] = b + 7, numbers[2] = c + 7, numbers[3] = d + 7, numbers[4] = e + 7, numbers[5] = f + 7;
  reals[0] = x + 7, reals[1] = y + 7;
}

static void *run_all(void *unused) {
  for (shape = shapes; shape < shapes + shape_count; shape++) {
    for (long argument = 0; argument < 2; argument++) {
      steps = 0;
      call(argument);
      if (steps < 2) exit(printf("%s was not stepped through\n", shape->name));
    }
  }
  puts("unwound");
  return 0;
}

int main(void) {
  pthread_t thread;
  pthread_attr_t attributes;
  sigaction(STOP, &(struct sigaction){.sa_sigaction = stopped, .sa_flags = SA_SIGINFO}, 0);
  prepare();
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1 << 26);
  pthread_create(&thread, &attributes, run_all, 0);
  pthread_join(thread, 0);
}
