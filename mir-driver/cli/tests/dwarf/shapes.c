/* Types and globals whose descriptions are easy to get wrong. A debugger reads them without running anything. */
#include <stdarg.h>

enum wide { LOW = -5000000000, HIGH = 5000000000 };
enum all_bits { TOP = 0xffffffffffffffff };
struct packed { char tag; int bits : 5; unsigned long long more : 40; signed char last; } __attribute__((packed));
struct open { int count; short items[]; };
typedef float lanes __attribute__((vector_size(16)));

enum wide wide = LOW;
enum all_bits all_bits = TOP;
struct packed packed = {'p', -7, 1099511627775, -1};
struct open *open_ended;
lanes vector = {1, 2, 3, 4};
int matrix[2][3] = {{1, 2, 3}, {4, 5, 6}};
const volatile _Atomic int qualified = 9;
_Complex double complex = 1.5;
__int128 huge = (__int128)1 << 100;
int (*callback)(const char *restrict, ...);
_Thread_local long padding = 1, per_thread = 2;

/* LLVM's optimiser splits the first, shrinks the second to a flag, and replaces the third by its value. */
static struct { int x, unused, y; } split = {11, 0, 13};
static int shrunk = 20;
static const short constant = -3;

int sum(int count, ...) {
  static int calls = 40;
  va_list list;
  va_start(list, count);
  int total = calls++;
again:
  total += va_arg(list, int);
  if (--count > 0) goto again;
  va_end(list);
  return total;
}

int main(int argc, char **argv) {
  split.x += argc, split.y *= argc;
  if (argc > 5) shrunk = 30;
  return sum(1, 2) + split.x + split.y + shrunk + constant == 0;
}
