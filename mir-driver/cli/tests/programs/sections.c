// `#pragma clang section`, seen through the bounds that the linker gives each section.
#include "check.h"

#pragma clang section bss = "zeros" data = "numbers" rodata = "constants" relro = "addresses" text = "code"
int zero, number = 1;
const int constant = 2;
int *const address = &number;
int function(void) { return 3; }
#pragma clang section bss = "" data = "" rodata = "" relro = "" text = ""

#define STARTS(section, object) { extern char __start_##section[]; void *volatile start = __start_##section; CHECK(start == (void *)&object); }

int main(void) {
  STARTS(zeros, zero) STARTS(numbers, number) STARTS(constants, constant) STARTS(addresses, address) STARTS(code, function)
}
