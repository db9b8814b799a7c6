// Prints a digest of each intrinsic's results on seeded operands. Each operand has 32 bytes, and a pointer points at them.
#include "../programs/samples.h"

extern const struct {
  const char *name;
  void (*run)(void *);
} intrinsics[];

// A gather reaches at most MARGIN bytes before or after its base.
enum { ROUNDS = 40, BYTES = 32 * 32, MARGIN = 128, DIGESTED = 96 };

static int has(const char *name, const char *part) { return strstr(name, part) != 0; }

#define SMALL_NUMBERS(T, to, first, count) \
  for (int at = 0; at < BYTES / sizeof(T); at++) ((T *)(to))[at] = (int)(next() % (count)) + (first)

// Which of several NaNs arithmetic returns is open.
#define CLEAR_NANS(T, results) \
  for (T *lane = (T *)(results); (char *)lane < (char *)(results) + 32; lane++) *lane = *lane != *lane ? 1234 : *lane

int main(void) {
  static _Alignas(32) unsigned char samples[ROUNDS][BYTES], indexes[2][ROUNDS][BYTES], memory[MARGIN + BYTES];
  unsigned char *operands = memory + MARGIN;
  sample(memory, MARGIN);
  for (int round = 0; round < ROUNDS; round++) {
    (round % 4 == 0 ? floats : round % 4 == 1 ? doubles : sample)(samples[round], BYTES);
    // Counts of shifts are small, and comparisons need equal lanes.
    if (round % 16 == 2) SMALL_NUMBERS(int, samples[round], -4, 40);
    if (round % 16 == 3) SMALL_NUMBERS(long, samples[round], -4, 72);
    if (round % 16 == 6) SMALL_NUMBERS(char, samples[round], -1, 3);
    if (round % 16 == 7) memcpy(samples[round] + 32, samples[round], 24 + next() % 9);
    SMALL_NUMBERS(int, indexes[0][round], -15, 31);
    SMALL_NUMBERS(long, indexes[1][round], -15, 31);
  }
  for (int index = 0; intrinsics[index].name; index++) {
    const char *name = intrinsics[index].name, *type = strrchr(name, '_');
    int is_arithmetic = has(name, "add") || has(name, "sub") || has(name, "mul") || has(name, "_dp_");
    for (int round = 0; round < ROUNDS; round++) {
      memcpy(operands, has(name, "gather") ? indexes[has(name, "i64gather")][round] : samples[round], BYTES);
      intrinsics[index].run(operands);
      if (is_arithmetic && (has(type, "_ps") || has(type, "_ss"))) CLEAR_NANS(float, operands);
      if (is_arithmetic && (has(type, "_pd") || has(type, "_sd"))) CLEAR_NANS(double, operands);
      absorb(operands, DIGESTED);
    }
    report(name);
  }
}
