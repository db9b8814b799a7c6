// Values of 256 bits across calls in every convention, on the stack, in variadic lists, spilled, and through exceptions.
#include <stdarg.h>

#include "../programs/samples.h"

typedef unsigned Wide __attribute__((vector_size(32)));
typedef unsigned Narrow __attribute__((vector_size(16)));
#define OPAQUE __attribute__((noinline))
#define INLINE inline __attribute__((always_inline))

OPAQUE static Wide fresh() {
  Wide value;
  sample(&value, sizeof value);
  return value;
}

OPAQUE static void note(Wide value) { absorb(&value, sizeof value); }

// It leaves nothing of any vector register that the convention lets it change.
static INLINE void overwrite() {
  asm volatile("vzeroall" ::: "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",
               "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
}

// The conventions that keep only `xmm` registers must not seem to keep `ymm` registers.
#define IN_CONVENTION(name)                                                           \
  OPAQUE __attribute__((name)) void clobber_##name() { overwrite(); }                 \
  OPAQUE __attribute__((name)) void mix_##name(Wide *to, int n, Wide a, Wide b) {     \
    *to = a * n - b;                                                                  \
  }                                                                                   \
  OPAQUE static void across_##name(Wide a, Wide b, Narrow c, int rounds) {            \
    Wide mixed, d = a * b;                                                            \
    for (int round = 0; round < rounds; round++) {                                    \
      clobber_##name();                                                               \
      a += d, b ^= a, c += (Narrow){b[0], b[5], a[2], a[7]};                          \
      mix_##name(&mixed, round, a, b);                                                \
      d -= mixed + b;                                                                 \
    }                                                                                 \
    note(a), note(b), note(d), absorb(&c, sizeof c), report(#name);                   \
  }
IN_CONVENTION(sysv_abi)
IN_CONVENTION(ms_abi)
IN_CONVENTION(preserve_most)
IN_CONVENTION(preserve_all)
IN_CONVENTION(preserve_none)

OPAQUE Wide on_the_stack(double x, Wide a, Wide b, Wide c, Wide d, Wide e, Wide f, Wide g, Wide h, Narrow n, Wide i) {
  return a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + 17 * h + 19 * i + n[3] + (unsigned)x;
}

OPAQUE Wide exchanged_in_a_tail_call(double x, Wide a, Wide b, Wide c, Wide d, Wide e, Wide f, Wide g, Wide h, Narrow n, Wide i) {
  [[clang::musttail]] return on_the_stack(x, i, c, b, e, d, g, f, a, n, h);
}

OPAQUE Wide variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  Wide sum = {};
  while (count--) {
    sum = 3 * sum + va_arg(list, Wide);
    sum += (unsigned)va_arg(list, double);
  }
  va_end(list);
  return sum;
}

// More values than registers go round a loop, and change places in each round.
OPAQUE Wide spilled(const Wide *from, int rounds, int size) {
  enum { COUNT = 20 };
  volatile char grown[size];
  Wide values[COUNT], sum = {};
#pragma unroll
  for (int at = 0; at < COUNT; at++) values[at] = from[at];
  for (int round = 0; round < rounds; round++) {
    Wide first = values[0];
#pragma unroll
    for (int at = 1; at < COUNT; at++) values[at - 1] = at % 3 ? values[at] : values[at] * first + at;
    // Here the halves of one value, a zero and all ones meet whole values.
    Narrow low = __builtin_shufflevector(first, first, 0, 1, 2, 3) + 1;
    values[COUNT - 1] = round % 3 ? __builtin_shufflevector(low, low, 0, 1, 2, 3, 3, 2, 1, 0) : round & 4 ? Wide{} : ~Wide{};
    grown[0] = round;
    if (round % 5 == 0) note(first);
  }
#pragma unroll
  for (int at = 0; at < COUNT; at++) sum = 3 * sum + values[at];
  return sum;
}

OPAQUE Wide may_throw(Wide value, int round) {
  overwrite();
  if (round % 3 == 1) throw round;
  return value + 7;
}

struct Noted {
  Wide value;
  ~Noted() { note(value); }
};

OPAQUE Wide through_exceptions(Wide a, Wide b, int rounds) {
  for (int round = 0; round < rounds; round++) {
    try {
      Noted noted = {a ^ b};
      a += may_throw(b, round);
      b *= may_throw(a, round / 2);
    } catch (int thrown) {
      b += a * thrown;
    }
  }
  return a - b;
}

int main(int argc, char **) {
  Wide v[20];
  for (Wide &value : v) value = fresh();
  Narrow n = {1, 2, 3, 4};
  across_sysv_abi(v[0], v[1], n, 4 + argc);
  across_ms_abi(v[0], v[1], n, 4 + argc);
  across_preserve_most(v[0], v[1], n, 4 + argc);
  across_preserve_all(v[0], v[1], n, 4 + argc);
  across_preserve_none(v[0], v[1], n, 4 + argc);
  note(on_the_stack(5, v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], n, v[8])), report("stack");
  note(exchanged_in_a_tail_call(5, v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], n, v[8])), report("tail");
  note(variadic(3, v[0], 1.0, v[1], 2.0, v[2], 3.0)), report("variadic");
  note(spilled(v, 30 + argc, argc)), report("spilled");
  note(through_exceptions(v[0], v[1], 9 + argc)), report("exceptions");
}
