/* Loops with an `if`, an early exit or no count. Each array ends with the last element that its loop touches, and a
   page that faults follows it. It prints a checksum for each loop. */
int printf(const char *, ...);
void *mmap(void *, unsigned long, int, int, int, long);
int mprotect(void *, unsigned long, int);

#define LOOP(name) __attribute__((noinline)) long name(long n, unsigned *restrict out, unsigned *a, unsigned *b)
#define EACH for (long i = 0; i < n; i++)

/* These are told of more iterations than `b` and `out` have elements. In those, `a` holds 0. */
LOOP(masked_copy) { EACH if (a[i]) out[i] = b[i] * a[i] + 1; return 0; }
LOOP(keep_large) { long kept = 0; EACH if (a[i] > 100) out[kept++] = a[i] * 3; return kept; }
LOOP(nested) {
  long sum = 0;
  EACH if (a[i]) { if (b[i] & 1) out[i] = a[i] * b[i]; else sum += out[i]; }
  return sum;
}
LOOP(divide_if) { EACH if (a[i]) out[i] = b[i] / a[i]; return 0; }
LOOP(signal_if) { EACH if (a[i]) ((volatile unsigned *)out)[i] = a[i]; return 0; }

/* For these, `a` too ends with its first 0. */
LOOP(copy_until) { EACH { if (!a[i]) return i; out[i] = a[i] * a[i] * b[i] + 1; } return -1; }
LOOP(scale_string) { unsigned *start = a; for (; *a; a++) *out++ = 1000000 / *a * *b++; return a - start; }
LOOP(two_strings) { long i = 0; for (; a[i] && b[i] != 77; i++) out[i] = a[i] * b[i] * b[i]; return i; }
LOOP(keep_until) {
  long kept = 0;
  EACH { if (!a[i]) break; if (a[i] & 1) out[kept++] = b[i] * a[i]; }
  return kept;
}
LOOP(walk_list) {
  unsigned long sum = 0;
  for (long at = 0; a[at]; at += 1 + (a[at] >> 31)) sum = sum * 31 + b[at] * b[at];
  return sum;
}

enum { PAGE = 65536, READ_WRITE = 3, PRIVATE_ANONYMOUS = 0x22, SPARE = 9 };
typedef long loop(long, unsigned *, unsigned *, unsigned *);
static const struct { loop *run; int zeros; } loops[] = {
    {masked_copy, SPARE}, {keep_large, SPARE}, {nested, SPARE},  {divide_if, SPARE}, {signal_if, SPARE},
    {copy_until, 1},      {scale_string, 1},   {two_strings, 1}, {keep_until, 1},    {walk_list, 1},
};

static unsigned *end_of_page(void) {
  char *pages = mmap(0, 2 * PAGE, 0, PRIVATE_ANONYMOUS, -1, 0);
  mprotect(pages, PAGE, READ_WRITE);
  return (unsigned *)(pages + PAGE);
}

int main(void) {
  unsigned *out_end = end_of_page(), *a_end = end_of_page(), *b_end = end_of_page();
  unsigned long state = 1;
  for (unsigned index = 0; index < sizeof loops / sizeof *loops; index++) {
    unsigned long hash = 0;
    int zeros = loops[index].zeros;
    for (long length = 0; length < 40; length++) {
      unsigned *out = out_end - length, *a = a_end - length - zeros, *b = b_end - length;
      for (long i = 0; i < length + zeros; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        a[i] = i < length ? 1 + (state >> 56) : 0;
        if (i < length) b[i] = state >> 40 & 255, out[i] = i;
      }
      /* The count ends the loop before its data does, and then after. */
      hash = hash * 31 + loops[index].run(length / 2, out, a, b);
      hash = hash * 31 + loops[index].run(length + SPARE, out, a, b);
      for (long i = 0; i < length; i++) hash = hash * 31 + out[i];
    }
    printf("%u %016lx\n", index, hash);
  }
}
