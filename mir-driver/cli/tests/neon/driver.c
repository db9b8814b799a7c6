// Prints a digest of each intrinsic's results on seeded operands.
#include "../programs/samples.h"

extern const struct {
  const char *name;
  void (*run)(void *);
} intrinsics[];

int main(void) {
  enum { ROUNDS = 24, BYTES = 256 };
  static _Alignas(16) unsigned char integers[ROUNDS][BYTES], singles[ROUNDS][BYTES], wide[ROUNDS][BYTES], operands[BYTES];
  for (int round = 0; round < ROUNDS; round++) {
    sample(integers[round], BYTES);
    // Counts of shifts and indexes of tables are small.
    for (int at = 64; round % 2 && at < BYTES; at++) integers[round][at] = next() % 80 - 10;
    floats(singles[round], BYTES);
    doubles(wide[round], BYTES);
  }
  for (int index = 0; intrinsics[index].name; index++) {
    const char *name = intrinsics[index].name, *type = strrchr(name, '_');
    // Which of several NaNs arithmetic returns is open, but conversions must saturate.
    for (int round = 0; round < ROUNDS; round++) {
      int is_float = type[1] == 'f' && !(round % 2 && !strncmp(name, "vcvt", 4));
      memcpy(operands, (!is_float ? integers : type[2] == '3' ? singles : wide)[round], BYTES);
      intrinsics[index].run(operands);
      absorb(operands, 80);
    }
    report(name);
  }
}
