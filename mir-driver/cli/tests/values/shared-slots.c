// Follows the lifetimes of a generated function's variables, and checks that no two that live at once overlap.
#include "../programs/check.h"

static struct { char *start; int size, is_alive; } variables[128];
static int count, steps_left, times_shared;

void declare(int number, char *start, int size, int align) {
  CHECK((uintptr_t)start % align == 0);
  variables[number].start = start;
  variables[number].size = size;
  variables[number].is_alive = 0;
  count = number + 1;
}

void begin(int number) {
  char *start = variables[number].start, *end = start + variables[number].size;
  for (int other = 0; other < count; other++) {
    if (other == number || start >= variables[other].start + variables[other].size || end <= variables[other].start)
      continue;
    CHECK(!variables[other].is_alive);
    times_shared++;
  }
  variables[number].is_alive = 1;
  memset(start, number, end - start);
}

void end(int number) {
  for (int at = 0; variables[number].is_alive && at < variables[number].size; at++)
    CHECK(variables[number].start[at] == number);
  variables[number].is_alive = 0;
}

// 0 returns, 1 jumps far, and 2 goes on.
int choose(void) { return steps_left-- == 0 ? 0 : 1 + rand() % 2; }

void try(void (*function)(void)) {
  steps_left = 1000;
  function();
}

void try_all(void);

int main(void) {
  try_all();
  CHECK(times_shared > 0);
  puts("ok");
}
