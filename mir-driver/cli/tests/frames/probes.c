// Runs each shape on a stack that grows page by page, from many places in a page. No page may be passed over.
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "shapes.h"

enum { PAGE = 4096, ROOM = 32 * PAGE };
static char *area, *volatile lowest_page;
static const struct shape *shape;
static volatile size_t skew;

static void grow(int number, siginfo_t *info, void *context) {
  char *address = info->si_addr;
  if (address < lowest_page - PAGE || address >= lowest_page) {
    printf("%s, %zu bytes into a page, passed over the guard page\n", shape->name, skew);
    exit(1);
  }
  lowest_page -= PAGE;
  mprotect(lowest_page, PAGE, PROT_READ | PROT_WRITE);
}

static void start(void) { shape->run(1); }

int main(void) {
  static char spare[1 << 17];
  static ucontext_t outer, inner;
  area = mmap(0, ROOM + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = grow, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);
  for (shape = shapes; shape < shapes + shape_count; shape++) {
    // A larger frame only takes more rounds of the same loop.
    size_t step = shape->bytes > 3 * PAGE ? 1024 : STEP;
    for (skew = 0; skew < PAGE; skew += step) {
      lowest_page = area + ROOM;
      mprotect(area, ROOM, PROT_NONE);
      getcontext(&inner);
      inner.uc_stack = (stack_t){.ss_sp = area, .ss_size = ROOM + PAGE - skew};
      inner.uc_link = &outer;
      makecontext(&inner, start, 0);
      swapcontext(&outer, &inner);
      if (area + ROOM + 2 * PAGE - lowest_page < shape->bytes) return printf("%s did not grow\n", shape->name);
    }
  }
  puts("probed");
}
