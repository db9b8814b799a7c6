// Overflows that are only caught if the checks know the objects of a caller.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile size_t length;
static char source[64];

static __attribute__((noinline)) void keep(void *pointer) { __asm__ volatile("" : : "r"(pointer) : "memory"); }

static inline void fill(char *buffer) { memcpy(buffer + 2, source, length); }

static void copy(void) {
  static char buffer[16];
  fill(buffer);
  keep(buffer);
}

static void heap(void) {
  char *buffer = malloc(length + 1);
  fill(buffer);
  keep(buffer);
}

// Its caller has no array of its own.
static inline void overrun(void) {
  char buffer[16];
  for (size_t i = 0; i < length; i++) ((volatile char *)buffer)[i] = 1;
  keep(buffer);
}

static void loop(void) { overrun(); }

static void try(const char *name, void (*attempt)(void), size_t bytes) {
  fflush(stdout);
  if (fork() == 0) {
    close(STDERR_FILENO);
    length = bytes;
    attempt();
    _exit(0);
  }
  int status;
  wait(&status);
  printf("%s: %s\n", name, WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT ? "stopped" : "missed");
}

int main(void) {
  try("fits", copy, 14);
  try("copy", copy, 15);
  try("heap", heap, 15);
  try("loop", loop, 40);
}
