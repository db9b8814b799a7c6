// A vector of one 64-bit lane travels in a float register, also to and from code that GCC compiled.
#include <stdio.h>

typedef long one __attribute__((vector_size(8)));
one theirs(long between, one a);

one ours(one a, long between, one b) { return a * between - b; }

int main(void) { printf("%ld\n", theirs(5, (one){7})[0]); }
