/* Runs each loop for every trip count from 0 to 40, with its pointers apart and at small distances, and prints a
   checksum for each. The generator puts the loops and their table in place of the word in capitals. */
int printf(const char *, ...);

#define TYPE(name, type) typedef type name; typedef type __attribute__((aligned(1))) loose_##name;
TYPE(u8, unsigned char) TYPE(s8, signed char) TYPE(u16, unsigned short) TYPE(s16, short)
TYPE(u32, unsigned) TYPE(s32, int) TYPE(u64, unsigned long) TYPE(s64, long) TYPE(f32, float) TYPE(f64, double)
struct loop { u64 (*run)(u8 *, u8 *, u8 *, s64 trips, s64 stride, u64 key); int unit, may_overlap; };

GENERATED

enum { WORDS = 512, MIDDLE = 4 * WORDS, COUNTS = 41 };
static u64 memory[3][WORDS], first[3][WORDS];

static u64 mix(u64 hash, u64 word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

int main(void) {
  /* Each half of a word is a tame float, so each word is a tame double. */
  for (int i = 0; i < 3 * WORDS; i++)
    first[i / WORDS][i % WORDS] = (mix(mix(1, i), 0) & 0x80ffffff80ffffff) | 0x3f0000003f000000;
  for (unsigned index = 0; index < sizeof loops / sizeof *loops; index++) {
    struct loop loop = loops[index];
    u64 hash = 0;
    for (int trial = 0; trial < 4 * COUNTS; trial++) {
      int round = trial / COUNTS, distance = (trial * 7 % 19 - 9) * loop.unit;
      u8 *a = (u8 *)memory[0] + MIDDLE, *b = (u8 *)memory[1] + MIDDLE, *c = (u8 *)memory[2] + MIDDLE;
      if (loop.may_overlap && round & 1) b = a + distance;
      if (loop.may_overlap && round & 2) c = a + trial * 5 % 13 * loop.unit - distance;
      __builtin_memcpy(memory, first, sizeof memory);
      hash = mix(hash, loop.run(a, b, c, trial % COUNTS, trial % 7 - 3, mix(1, trial)));
      for (int row = 0; row < 3; row++)
        for (int i = 0; i < WORDS; i++)
          if (memory[row][i] != first[row][i]) hash = mix(hash + i, memory[row][i]);
    }
    printf("%u %016lx\n", index, hash);
  }
}
