// Checks that the functions of `freeze.ll` show the same bytes each time.
#include "../programs/check.h"

typedef void Function(_Bool is_defined, void *place);
Function integer, wide, real, lanes, selected;
char agrees(int x, int large);

static char first[16];
static int times_seen;

void see(void *place, int size) {
  if (times_seen++ == 0) memcpy(first, place, size);
  CHECK(memcmp(first, place, size) == 0);
}

// Leaves other numbers in the registers and on the stack.
OPAQUE void scramble(void) {
  char text[200];
  snprintf(text, sizeof text, "%d %d %d %f %f", rand(), rand(), rand(), rand() / 7.0, rand() / 3.0);
}

int main(void) {
  Function *functions[] = {integer, wide, real, lanes, selected};
  for (int index = 0; index < 10; index++) {
    _Alignas(16) char place[16] = "0123456789abcde";
    times_seen = 0;
    scramble();
    functions[index / 2](index % 2, place);
    CHECK(times_seen == 3);
  }
  scramble();
  CHECK(agrees(7, 0x30000000) & 1);
  puts("ok");
}
