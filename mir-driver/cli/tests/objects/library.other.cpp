#include "library.h"

void through(int round, void (*call)(int)) {
  Noisy between{20 + round};
  try {
    call(round);
  } catch (const Fault<long> &fault) {
    printf("long %ld\n", fault.value);
  }
  if (round == 0) throw Fault<int>(++shared_count());
}
