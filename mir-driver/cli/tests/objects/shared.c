// A library, with `-DLIBRARY`, and the program that uses it.
#include <stdio.h>

extern int counter, (*const chosen)(int);
extern _Thread_local int own;
int hook(int), twice(int), resolved(int), report(void);

#ifdef LIBRARY
int counter = 3;
_Thread_local int own = 40;
static _Thread_local int calls;
__attribute__((weak)) int hook(int value) { return value; }
int twice(int value) { return 2 * hook(value) + ++calls + own++; }
int (*const chosen)(int) = twice;
static int negate(int value) { return -value; }
static void *resolver(void) { return negate; }
int resolved(int) __attribute__((ifunc("resolver")));
__attribute__((constructor)) static void start(void) { counter *= 2; }
int report(void) { return printf("%d %d %d\n", counter, own, resolved(5)); }
#else
int hook(int value) { return value + 100; }

int main(void) {
  counter++, own++;
  int first = twice(1);
  printf("%d %d %d %d\n", first, chosen(2), chosen == twice, resolved(7));
  report();
}
#endif
