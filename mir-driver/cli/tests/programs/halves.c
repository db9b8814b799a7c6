// 16-bit floats, which reach the run-time library in float registers. PowerPC has none in C.
#include "samples.h"

int main(void) {
#ifndef __powerpc__
  CHECK_WITH(floats, float, (_Float16)a / (_Float16)b) CHECK(long, (_Float16)(a >> 50))
  CHECK_WITH(doubles, double, (double)(_Float16)(a / b))
#endif
}
