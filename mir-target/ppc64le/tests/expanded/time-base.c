#include <stdio.h>

unsigned long time_base(void);

int main(void) {
  unsigned long before = __builtin_ppc_get_timebase(), read = time_base(), after = __builtin_ppc_get_timebase();
  printf("%d\n", before <= read && read <= after);
}
