/* Inline assembly, condition fields that outlive calls, counted loops, and the chain of frames. */
#include "check.h"

OPAQUE long assembled(long a, double x, int *cell) {
  long sum;
  double twice;
  __asm__("add%I2 %0, %1, %2" : "=r"(sum) : "b"(a), "rI"(5L));
  __asm__("fadd %0, %1, %1" : "=d"(twice) : "d"(x));
  __asm__("stw%U0%X0 %1, %0" : "=m"(*cell) : "r"(7));
  __asm__ volatile("cmpw 2, 1, 1; cmpw 3, 1, 1; li 14, 0; vspltisb 20, 1" ::: "cr2", "cr3", "r14", "v20", "ctr", "xer");
  return sum + twice + *cell;
}

#define TEN(each) each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7) each(8) each(9)

OPAQUE long many_conditions(const long *limits, const double *levels, int rounds) {
#define COMPARE(n) _Bool low##n = limits[n] < limits[n + 1], flat##n = levels[n] <= levels[n + 1];
#define BRANCH(n) if (low##n) total += assembled(n, total % 5, &cell); if (flat##n) total ^= assembled(n, 1, &cell);
  long total = 0;
  int cell;
  TEN(COMPARE)
  while (rounds--) { TEN(BRANCH) }
  return total;
}

OPAQUE long counted(const long *from, short *to, unsigned count) {
  long sum = 0;
#pragma clang loop unroll(disable) vectorize(disable)
  do *++to = sum = sum * 3 + *++from; while (--count);
  return sum;
}

OPAQUE void *own_return(void) { return __builtin_return_address(0); }
OPAQUE void *callers_frame(void) { return __builtin_frame_address(1); }

int main(int argc, char **argv) {
  long limits[] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, argc};
  double levels[] = {2, 7, 1, 8, 2, 8, 8, 1, 2, 8, argc};
  short sums[11] = {0};
  printf("%ld\n", many_conditions(limits, levels, argc + 2));
  for (unsigned count = argc; count < 11; count += 3) printf("%ld\n", counted(limits, sums, count));
  show("sums", sums, sizeof sums);
  CHECK((size_t)((char *)own_return() - (char *)main) < 4096);
  CHECK(callers_frame() == __builtin_frame_address(0));
}
