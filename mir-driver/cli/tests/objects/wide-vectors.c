// Vectors of 256 bits in calls to and from GCC's code, and an argument in memory that is more aligned than the stack.
typedef long Narrow __attribute__((vector_size(16)));
typedef long Wide __attribute__((vector_size(32)));

int printf(const char *, ...);
Wide relay(Wide a, double b, Wide c, Wide (*back)(Wide, Narrow, Wide));

typedef struct { _Alignas(64) long word; } Aligned;
long misalignment(Aligned copy);

#ifdef __clang__
static Wide mix(Wide a, Narrow b, Wide c) {
  return a - c * 3 + (Wide){b[0], 0, 0, b[1]};
}

int main(void) {
  Wide all = relay((Wide){1, 2, 3, 4}, 5, (Wide){10, 20, 30, 40}, mix);
  printf("%ld %ld %ld %ld\n", all[0], all[1], all[2], all[3]);
  for (volatile int size = 1; size < 64; size += 16) {
    volatile char grown[size];
    grown[0] = 1;
    printf("%ld", misalignment((Aligned){2}) + grown[0]);
  }
}
#else
long misalignment(Aligned copy) {
  // The argument starts at the stack pointer of the call.
  return ((long)__builtin_dwarf_cfa() & 63) + copy.word;
}

Wide relay(Wide a, double b, Wide c, Wide (*back)(Wide, Narrow, Wide)) {
  return back(c, (Narrow){b, a[3]}, a + 1) + 100 * c;
}
#endif
