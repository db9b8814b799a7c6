// What shapes.c offers to the programs that watch it run.
#include <stddef.h>

struct shape {
  const char *name;
  // The least that the stack grows by while it runs.
  size_t bytes;
  long (*run)(long);
};

extern const struct shape shapes[];
extern const size_t shape_count;
