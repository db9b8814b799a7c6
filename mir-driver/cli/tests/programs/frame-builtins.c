// The builtins that look at frames or leave them.
#include "check.h"

#if __x86_64__
register char *stack_pointer asm("rsp");
#elif __aarch64__
register char *stack_pointer asm("sp");
#else
register char *stack_pointer asm("r1");
#endif

static volatile long sink;
OPAQUE static void touch(char *bytes, long count) { memset(bytes, count, count); }

OPAQUE char *frame_base(long count) {
  char bytes[count];
  touch(bytes, count);
  CHECK(stack_pointer <= bytes && bytes < stack_pointer + 512);
  return __builtin_dwarf_cfa();
}

OPAQUE static long depth_of_base(void) {
  char *base = frame_base(sink + 100);
#if __aarch64__
  // Here LLVM gives the frame record, which is a little lower. GCC does as on the other targets.
  return stack_pointer - base >= 0 && stack_pointer - base <= 128;
#else
  return stack_pointer - base;
#endif
}

OPAQUE static long deep(int left, void *outer) {
  if (!outer) outer = __builtin_frame_address(0);
  sink = (long)__builtin_frame_address(0);
  return (left ? deep(left - 1, outer) : __builtin_frame_address(100) == outer && __builtin_return_address(99) == __builtin_return_address(98)) + !sink;
}

#if !__aarch64__
static void *buffer[5];

// Fills the registers that a callee must restore, and leaves without doing so.
OPAQUE static void leave(int round) {
  long a = sink + 1, b = sink + 2, c = sink + 3, d = sink + 4, e = sink + 5;
  double x = sink + 0.5, y = sink + 1.5;
  char bytes[round + 20];
  touch(bytes, sizeof bytes);
  sink = a * b + c * d + e + x * y > 1e9;
  if (round > 2) __builtin_longjmp(buffer, 1);
}

OPAQUE static double catching(long a, double x) {
  long kept = a * a + 1;
  volatile int round = 0;
  if (__builtin_setjmp(buffer)) return kept * x + round;
  for (long other = kept + 1;; other += kept) leave(++round), sink = other < 0;
}

OPAQUE static void jump_across(void) {
  sink = 0;
  long a = sink + 11, b = sink + 12, c = sink + 13, d = sink + 14;
  double x = sink + 2.25, caught = catching(a, x);
  printf("%ld %ld %ld %ld %g %g\n", a, b, c, d, x, caught);
}
#endif

int main(void) {
  printf("%ld %ld\n", depth_of_base(), deep(100, 0));
#if !__aarch64__
  jump_across();
#endif
}
