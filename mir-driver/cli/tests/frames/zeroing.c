// Returns results in registers of every kind, also through tail calls.
#include <complex.h>
#include <stdio.h>

#define APART __attribute__((noinline))

struct pair {
  long first, second;
};
typedef int lanes __attribute__((vector_size(16)));

APART struct pair integers(long first) { return (struct pair){first, first + 1}; }
APART long double extended(long double real) { return real + 1; }
APART complex long double two_extended(long double real) { return __builtin_complex(real, real + 1); }
APART double sum(double real, long whole) { return real + whole; }
double (*volatile pointer)(double, long) = sum;
APART double through_pointer(long whole) { return pointer(1.5, whole); }
APART lanes vector(int lane) { return (lanes){0, lane, 0, 0}; }
APART int directly(int lane) { return vector(lane + 2)[1]; }

int main(void) {
  static volatile int one = 1;
  struct pair pair = integers(one + 2);
  complex long double both = two_extended(one + 0.5);
  printf("%ld %ld %g %g %g %g %d %d\n", pair.first, pair.second, (double)extended(one + 0.5), (double)creall(both),
         (double)cimagl(both), through_pointer(one + 1), vector(one + 6)[1], directly(one + 6));
}
