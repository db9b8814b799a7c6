// Frames of every size class and kind. Each function takes 0 or 1; with 1 it writes to the lowest byte of its frame.
#include "shapes.h"

#define STEPPED __attribute__((noinline, section("stepped")))
#define KEEP(address) __asm__ volatile("" : : "r"(address) : "memory")

static volatile long numbers[8] = {1, 2, 3, 4, 5, 6, 7, 8}, grown_bytes = 9000, few_bytes = 40;
static volatile double reals[2] = {1.5, 2.5};

STEPPED long write_to(volatile char *lowest) { return *lowest = 1; }

// It saves no register, so on AArch64 nothing has touched the stack when its frame opens.
#define LEAF(size)                      \
  STEPPED long leaf_##size(long unused) { \
    char bytes[size];                   \
    KEEP(bytes);                        \
    return *(volatile char *)bytes = 1; \
  }

// Its callee finds the whole frame untouched, and it keeps values in saved registers.
#define CALLER(size)                                                          \
  STEPPED long caller_##size(long unused) {                                   \
    char bytes[size];                                                         \
    long a = numbers[0], b = numbers[1], c = numbers[2], d = numbers[3];      \
    double real = reals[0];                                                   \
    KEEP(bytes);                                                              \
    long result = leaf_4000(0) + write_to(bytes);                             \
    numbers[4] = a, numbers[5] = b, numbers[6] = c, numbers[7] = d, reals[1] = real; \
    return result;                                                            \
  }

// Only one of its paths needs the frame.
#define EARLY(size)                          \
  STEPPED long early_##size(long goes_on) {  \
    if (__builtin_expect(!goes_on, 1)) return 7; \
    char bytes[size];                        \
    long kept = numbers[0];                  \
    return write_to(bytes) + kept;           \
  }

#define GROWING(size)                          \
  STEPPED long growing_##size(long is_large) { \
    char fixed[size];                          \
    KEEP(fixed);                               \
    for (int round = 0; round < 2; round++) {  \
      char grown[is_large && round ? grown_bytes : few_bytes]; \
      KEEP(grown);                             \
      if (round) write_to(grown);              \
    }                                          \
    return write_to(fixed);                    \
  }

#define ALIGNED(size)                        \
  STEPPED long aligned_##size(long unused) { \
    _Alignas(2048) char bytes[size];         \
    KEEP(bytes);                             \
    return leaf_4000(0) + write_to(bytes);   \
  }

// On x86-64, an argument that is aligned so much makes the prologue round the stack pointer.
struct wide {
  _Alignas(2048) char first;
};
static struct wide wide;
STEPPED long take_wide(struct wide argument) { return write_to(&argument.first); }
#ifdef __x86_64__
#define PASSING(size)                        \
  STEPPED long passing_##size(long unused) { \
    char bytes[size];                        \
    KEEP(bytes);                             \
    return take_wide(wide) + write_to(bytes); \
  }
#else
#define PASSING(size) \
  STEPPED long passing_##size(long goes_on) { return early_##size(goes_on); }
#endif

// Around each limit: of the red zone, of what a caller may leave untouched, of a page and of an instruction's offset.
#ifdef HUGE
#define SIZES(each) each(4000) each(20000000)
#else
#define SIZES(each) each(8) each(200) each(1000) each(3100) each(4000) each(4072) each(4088) each(4096) each(5000) \
                    each(8192) each(12200) each(40000)
#endif
SIZES(LEAF) SIZES(CALLER) SIZES(EARLY) SIZES(GROWING) SIZES(ALIGNED) SIZES(PASSING)

#define ENTRY(kind, size) {#kind " " #size, size, kind##_##size},
#define ENTRIES(size) \
  ENTRY(leaf, size) ENTRY(caller, size) ENTRY(early, size) ENTRY(growing, size) ENTRY(aligned, size) ENTRY(passing, size)
const struct shape shapes[] = {SIZES(ENTRIES)};
const size_t shape_count = sizeof shapes / sizeof *shapes;
