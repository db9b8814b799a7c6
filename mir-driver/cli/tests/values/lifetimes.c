// Variables share a slot just when their lifetimes allow it.
#include <setjmp.h>

#include "../programs/check.h"

static uintptr_t lowest = UINTPTR_MAX, highest;

OPAQUE void note(void *variable, size_t size) {
  uintptr_t start = (uintptr_t)variable;
  if (start < lowest) lowest = start;
  if (start + size > highest) highest = start + size;
  __asm__ volatile("" : : "r"(variable) : "memory");
}

#define CASE(n) case n: { char buffer[4096 - 16 * n]; note(buffer, sizeof buffer); __asm__ volatile("" : : "i"(n)); break; }

OPAQUE void cases(int which) {
  switch (which) { CASE(0) CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) }
}

OPAQUE void *opaque(void *pointer) {
  __asm__ volatile("" : "+r"(pointer) : : "memory");
  return pointer;
}

// The types of the accesses differ, and must not let the store of one variable pass the load of the other.
static int *volatile integers;
static float *volatile floats;

OPAQUE int retyped(int rounds, int divisor) {
  int sum = 0;
  int *seen_integer;
  float *seen_float;
#pragma clang loop unroll(disable)
  for (int round = 0; round < rounds; round++) {
    { int a[2]; integers = a; seen_integer = integers; *seen_integer = 1000 * round / divisor; sum += a[0]; }
    { float b[2]; floats = b; seen_float = floats; *seen_float = 2.0f; sum += (int)b[0]; }
  }
  return sum;
}

// `kept` lives again after the jump, which no edge shows.
static jmp_buf place;

OPAQUE int jumps_back(void) {
  {
    volatile int kept[8];
    kept[0] = 42;
    opaque((void *)kept);
    if (setjmp(place)) return kept[0];
    opaque((void *)kept);
  }
  int other[8] = {0};
  opaque(other);
  longjmp(place, 1);
}

int main(void) {
  for (int which = 0; which < 6; which++) cases(which);
  CHECK(highest - lowest == 4096);
  CHECK(retyped(*(int *)opaque(&(int){10}), *(int *)opaque(&(int){10})) == 4520);
  CHECK(jumps_back() == 42);
  puts("ok");
}
