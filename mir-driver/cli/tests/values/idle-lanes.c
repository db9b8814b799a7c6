// Calls functions on vectors whose live lanes are 4, and whose others signal in every operation.
#include <fenv.h>

#include "../programs/check.h"

static int failures;

void try(void (*function)(void *, void *), int number, int bits, int lanes) {
  _Alignas(16) union { uint32_t singles[8]; uint64_t doubles[8]; } from, to;
  for (int lane = 0; lane < 8; lane++) {
    if (bits == 32) from.singles[lane] = lane < lanes ? 0x40800000 : 0x7fa00001;
    else from.doubles[lane] = lane < lanes ? 0x4010000000000000 : 0x7ff4000000000001;
  }
  feclearexcept(FE_ALL_EXCEPT);
  function(&from, &to);
  int raised = fetestexcept(FE_ALL_EXCEPT);
  if (raised) failures++, printf("f%d on %d lanes of %d bits raised %#x\n", number, lanes, bits, raised);
}

void try_all(void);

int main(void) {
  try_all();
  if (!failures) puts("ok");
}
