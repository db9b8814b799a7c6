// Required tail calls whose arguments are in memory, and change places. Without the jumps the stack would overflow.
#include "check.h"

typedef struct { long words[3]; } Small;
typedef struct { long words[40]; } Large;

OPAQUE long turn(Small a, Small b, Large c, long left, long d, long e, long f, long g, long h, long i, long j) {
  if (left == 0) return a.words[0] + 3 * b.words[2] + c.words[39] + 5 * i + 7 * j;
  Small next = {{b.words[0] + 1, b.words[1], b.words[2] + a.words[0]}};
  c.words[39] += left;
  __attribute__((musttail)) return turn(next, a, c, left - 1, d, e, f, g, h, j, i + 1);
}

int main(void) {
  printf("%ld\n", turn((Small){{1, 2, 3}}, (Small){{4, 5, 6}}, (Large){{0}}, 100001, 1, 2, 3, 4, 5, 6, 7));
}
