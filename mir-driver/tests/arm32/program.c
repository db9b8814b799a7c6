// Prints values that depend on the width of a pointer.
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#define APART __attribute__((noinline))

void write_out(const char *text, size_t length);
extern void (*first_constructor[])(void), (*constructors_end[])(void);

// These are in pointers.ll.
int wide_index(int64_t index), relative_entry(int index), unnamed_sum(int count, ...), guarded(int x), jumps(int which);
int64_t round_trip(int64_t number);

void show(uint32_t number) {
  char text[9];
  for (int place = 0; place < 8; place++) text[place] = "0123456789abcdef"[number >> (28 - 4 * place) & 15];
  text[8] = '\n';
  write_out(text, sizeof text);
}

static void show_wide(uint64_t number) {
  show(number >> 32);
  show(number);
}

APART void *memcpy(void *to, const void *from, size_t length) {
  for (size_t at = 0; at < length; at++) ((volatile char *)to)[at] = ((const char *)from)[at];
  return to;
}

APART void *memset(void *to, int byte, size_t length) {
  for (size_t at = 0; at < length; at++) ((volatile char *)to)[at] = byte;
  return to;
}

struct node {
  char tag;
  const struct node *next;
  short weight;
  int64_t total;
  int *place;
};

int numbers[20000] = {1, 2, 3, [19999] = 4};
const struct node last = {'c', NULL, -3, -1, &numbers[19999]};
struct node list[2] = {{'a', &list[1], 1, 1LL << 40, numbers}, {'b', &last, 2, 5, &numbers[2]}};

static int order;
__attribute__((constructor)) static void late(void) { show(order = order * 10 + 2); }
__attribute__((constructor(200))) static void early(void) { show(order = order * 10 + 1); }

static int twice(int x) { return 2 * x; }
static int negated(int x) { return -x; }
int (*operations[])(int) = {twice, negated};

APART static int choose(int x, int y) {
  switch (x) {
    case 0: return y + 7;
    case 1: return y * y;
    case 2: return operations[y & 1](y);
    case 3: return y >> 2;
    case 5: return y / (x - 8);
    case 6: return y % (x + y / 9);
    default: return -1;
  }
}

APART static int sum_of_pointees(int count, ...) {
  va_list arguments, copy;
  va_start(arguments, count);
  va_copy(copy, arguments);
  int sum = *va_arg(copy, int *);
  while (count--) sum = 3 * sum + *va_arg(arguments, int *);
  va_end(copy);
  va_end(arguments);
  return sum;
}

struct block { int words[50]; };

APART int from_copy(struct block block, int index) { return block.words[index]++; }

APART static int on_the_stack(int count) {
  int squares[count];
  for (int at = 0; at < count; at++) squares[at] = at * at;
  return sum_of_pointees(2, &squares[count - 1], &squares[count / 2]);
}

APART uint64_t mix(uint64_t a, uint64_t b, int count) { return (a * b + (a < b)) ^ a << count ^ (int64_t)b >> count; }

int main(void) {
  for (void (**constructor)(void) = first_constructor; constructor != constructors_end; constructor++) (*constructor)();
  for (const struct node *node = list; node; node = node->next) {
    show(node->tag + node->weight + *node->place);
    show(node->place - numbers);
    show_wide(mix(node->total, 0x8765432112345678, node->tag - 66));
  }
  for (int x = -1; x < 8; x++) show(choose(x, 37 + x));
  show(sum_of_pointees(5, numbers, numbers + 1, numbers + 2, numbers + 19999, numbers + 1));
  show(on_the_stack(order));
  struct block block = {{[49] = 9}};
  show(from_copy(block, 49) + from_copy(block, 49) + from_copy(block, order));

  show(wide_index(0x700000002));
  show_wide(round_trip(-2));
  show(relative_entry(0) + 16 * relative_entry(1));
  show(unnamed_sum(5, 1, 20, 300, 4000, 50000));
  show(guarded(6));
  show(jumps(0) + 16 * jumps(1) + 256 * jumps(2));
  return 0;
}
