// Overruns a buffer, which the protector must notice; then grows the stack by more than its guard pages at once.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PIECE = 1 << 18 };
static volatile int too_many = 24, past_guard = 2 * PIECE + PIECE / 2;
static char *area;

static void caught(int number, siginfo_t *info, void *context) {
  char *at = info->si_addr;
  write(1, "probed\n", at >= area + PIECE && at < area + 2 * PIECE ? 7 : 0);
  _exit(0);
}

__attribute__((noinline)) static void fill(char *buffer, int count) {
  for (volatile char *at = buffer; count--; at++) *at = 1;
}

static void *leap(void *run) {
  static char spare[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
  ((void (*)(void))run)();
  return 0;
}

static void large(void) {
  char buffer[SIZE];
  fill(buffer, 1);
}

// A thread's stack, a guard below it, and usable memory below that.
void __stack_chk_fail(void) {
  pthread_t thread;
  pthread_attr_t attributes;
  write(1, "smashed ", 8);
  area = mmap(0, 3 * PIECE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(area + PIECE, PIECE, PROT_NONE);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = caught, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, area + 2 * PIECE, PIECE);
  pthread_create(&thread, &attributes, leap, large);
  pthread_join(thread, 0);
  _exit(0);
}

int main(void) {
  char buffer[8];
  fill(buffer, too_many);
}
