// Prints the calls of profiling hooks, and traps on a call through a pointer of the wrong type.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define PLAIN __attribute__((no_instrument_function, noinline))

static const char *name_of(void *function);
PLAIN void __cyg_profile_func_enter(void *function, void *site) { printf("entered %s %d\n", name_of(function), !site); }
PLAIN void __cyg_profile_func_exit(void *function, void *site) { printf("left %s %d\n", name_of(function), !site); }
PLAIN void mcount(void) { puts("entered"); }
PLAIN void _mcount(void) { puts("entered"); }

__attribute__((noinline)) static double scale(double x, long by) { return x * by; }
__attribute__((noinline)) static double pass_on(double x, long by) {
  if (by < 0) return x;
#if !__powerpc__
  __attribute__((musttail))
#endif
  return scale(x + 1, by + 1);
}
PLAIN static const char *name_of(void *function) { return function == scale ? "scale" : function == pass_on ? "pass_on" : "?"; }

PLAIN static void trapped(int number) {
  puts("trapped");
  fflush(stdout);
  _exit(0);
}

PLAIN int main(void) {
  double (*volatile right)(double, long) = pass_on;
  void (*volatile wrong)(int) = (void (*)(int))scale;
  signal(SIGILL, trapped);
  signal(SIGTRAP, trapped);
  double first = right(1.5, 3), second = right(2.5, -1);
  printf("%g %g %x\n", first, second, ((unsigned *)wrong)[-1]);
  wrong(1);
}
