/* Selects that become branches to skip work or for their weights, and selects of floats that become masks. */
#include "check.h"

OPAQUE double quotient_or(double a, double b, double limit) {
  double quotient = (a + 1) / b;
  return a > limit ? quotient : limit;
}
OPAQUE long pair_of(long a, long b, long *other) {
  long quotient = a / (b | 1), is_large = a > b;
  long first = is_large ? quotient : a;
  *other = is_large ? b : first;
  return first;
}
OPAQUE long looked_up(long *table, long index, long k) {
  long entry = table[index];
  return k & 1 ? entry : k;
}
OPAQUE long looked_up_before_a_store(long *table, long index, long k) {
  long entry = table[index];
  table[0] = k;
  return k & 1 ? entry : k;
}
OPAQUE long rarely(long a, long b) { return __builtin_expect(a > b, 0) ? a * 3 : b; }
OPAQUE long mostly(long a, long b) { return __builtin_expect(a > b, 1) ? a * 3 : b; }

#define CHOOSE(name, type, test) \
  OPAQUE type name(type x, type y, type a, type b) { return test ? a : b; } \
  OPAQUE type name##_or_zero(type x, type y, type a) { return test ? a : 0; } \
  OPAQUE type zero_or_##name(type x, type y, type a) { return test ? 0 : a; }
CHOOSE(less, float, x < y)
CHOOSE(at_least, double, x >= y)
CHOOSE(equal, float, x == y)
CHOOSE(apart, double, __builtin_islessgreater(x, y))
CHOOSE(unordered, float, __builtin_isunordered(x, y))
#define SHOW(name) printf(" %g %g %g", name(x, y, -3, 5), name##_or_zero(x, y, -3), zero_or_##name(x, y, -3))

int main(void) {
  double reals[] = {-1.5, -0.0, 0.0, 2.25, __builtin_inf(), __builtin_nan("")};
  long table[] = {11, 22, 33}, other;
  for (int i = 0; i < 6; i++) {
    for (int j = 0; j < 6; j++) {
      double x = reals[i], y = reals[j];
      long first = pair_of(7 * i, 5 * j, &other);
      printf("%g %ld %ld %ld %ld", quotient_or(i, 4, j), first, other, rarely(i, j), mostly(i, j));
      printf(" %ld", looked_up(table, i % 3, j));
      printf(" %ld", looked_up_before_a_store(table, i % 3, j));
      SHOW(less), SHOW(at_least), SHOW(equal), SHOW(apart), SHOW(unordered);
      printf("\n");
    }
  }
}
