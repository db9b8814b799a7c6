// Calls that are easy to inline wrongly.
#include <alloca.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define FORCED static inline __attribute__((always_inline))

struct Big { long values[9]; char tag; };

static long spoil(struct Big big) {
  big.values[3] += 100;
  return big.values[3] + big.tag;
}

static struct Big make(long seed) {
  struct Big big = {.tag = 7};
  for (int i = 0; i < 9; i++) big.values[i] = seed * i;
  return big;
}

static int sum(int count, ...) {
  va_list list;
  va_start(list, count);
  int total = 0;
  while (count--) total += va_arg(list, int);
  va_end(list);
  return total;
}

static int first_of(int first, ...) { return first; }

// A million rounds would overflow the stack if this memory stayed.
FORCED int scratch(int size) {
  volatile char *bytes = alloca(size);
  bytes[size - 1] = 1;
  return bytes[size - 1];
}

static jmp_buf jump;
static void leave(int code) { longjmp(jump, code); }
static int guarded(int code) {
  volatile int steps = 0;
  if (setjmp(jump)) return steps + 10;
  steps++;
  leave(code);
  return -1;
}

// The two pointers differ within each call, but not across the calls.
static void add_to(int *restrict to, const int *restrict from) { *to += *from; }

static int is_even(unsigned number);
FORCED int is_odd(unsigned number) { return number && is_even(number - 1); }
static int is_even(unsigned number) { return !number || is_odd(number - 1); }

static int twice(int x) { return 2 * x; }
static int apply(int (*operation)(int), int x) { return operation(operation(x)); }

// Each copy needs fresh bytes, and its address must not outlive it.
static __attribute__((noinline)) int read_back(const int *place) { return *place; }
static int through_memory(int x) {
  int local = x;
  return read_back(&local);
}

static int dispatch(int code) {
  static void *const targets[] = {&&low, &&high};
  goto *targets[code & 1];
low:
  return 1;
high:
  return 2;
}

union Bits { double number; unsigned long word; unsigned char bytes[8]; struct { int low; float high; } halves; };

static unsigned long reinterpret(double number) {
  union Bits bits = {.number = number}, copy;
  bits.bytes[1] = 0x55;
  memcpy(&copy, &bits, sizeof copy);
  copy.halves.high += 1;
  return copy.word + copy.halves.low;
}

int main(int count, char **words) {
  struct Big big = make(count + 1);
  long spoiled = spoil(big);
  printf("%ld %ld\n", spoiled, big.values[3]);
  printf("%d %d\n", sum(3, count, 2, 3), first_of(count, 2.5, words));
  int total = 0;
  for (int round = 0; round < 1000000; round++) total += scratch(100 + count);
  printf("%d %d\n", total, guarded(count));
  int a = count, b = 10;
  add_to(&a, &b);
  add_to(&b, &a);
  add_to(&a, &b);
  printf("%d %d %d %d\n", a, b, is_even(10 + count), apply(twice, count));
  printf("%d %d\n", through_memory(count) + through_memory(5), dispatch(count) + dispatch(0));
  printf("%lx\n", reinterpret(count + 0.3));
  puts("done");
}
