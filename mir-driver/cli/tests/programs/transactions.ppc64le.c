/* Transactions, which the emulator always fails, and truth values that arrive in a register. */
#include "check.h"

OPAQUE double by_low_bit(_Bool bit, double a, double b) { return bit ? a : b; }
OPAQUE int unless_low_bit(long word, int a, int b) { return word & 1 ? b : a; }

int main(int argc, char **argv) {
  int has_begun = __builtin_tbegin(0);
  if (has_begun) __builtin_tend(0);
  printf("%d %d\n", has_begun, __builtin_tcheck());
  for (int word = 0; word < 4; word++) printf("%g %d\n", by_low_bit(word & 1, 1, 2), unless_low_bit(word, 3, 4));
}
