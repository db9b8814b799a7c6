// Masked loads, stores and gathers whose other lanes lie in pages that cannot be touched.
#include <immintrin.h>
#include <sys/mman.h>

#include "../programs/samples.h"

enum { PAGE = 4096 };
#define OPAQUE __attribute__((noinline))

// The lanes from `first` up to `end` are on.
#define WINDOW(T, N, lanes, first, end) \
  T lanes __attribute__((vector_size(sizeof(T) * N))); \
  for (int at = 0; at < N; at++) lanes[at] = at >= (first) && at < (end) ? -1 - at : at

// A load and a store of `N` lanes of `T`, with each number of them beyond each end of the page.
#define MOVES(prefix, suffix, Mask, T, Signs, N)                                   \
  for (int on = 0; on <= N; on++) {                                                \
    WINDOW(Signs, N, before_end, 0, on);                                           \
    WINDOW(Signs, N, after_start, N - on, N);                                      \
    T *end = (T *)(page + PAGE) - on, *start = (T *)page - (N - on);               \
    __auto_type last = prefix##_maskload_##suffix(end, (Mask)before_end);          \
    __auto_type first = prefix##_maskload_##suffix(start, (Mask)after_start);      \
    prefix##_maskstore_##suffix(end, (Mask)before_end, first);                     \
    prefix##_maskstore_##suffix(start, (Mask)after_start, last);                   \
    absorb(&first, sizeof first), absorb(&last, sizeof last), absorb(page, 32), absorb(page + PAGE - 32, 32); \
  }                                                                                \
  report(#prefix #suffix);

OPAQUE static void moves_of_floats(char *page) {
  MOVES(_mm, ps, __m128i, float, int, 4)
  MOVES(_mm, pd, __m128i, double, long, 2)
  MOVES(_mm256, ps, __m256i, float, int, 8)
  MOVES(_mm256, pd, __m256i, double, long, 4)
}

OPAQUE __attribute__((target("avx2"))) static void with_avx2(char *page) {
  MOVES(_mm256, epi32, __m256i, int, int, 8)
  MOVES(_mm, epi64, __m128i, long long, long, 2)
  for (int on = 0; on <= 8; on++) {
    WINDOW(int, 8, mask, 0, on);
    WINDOW(long, 4, wide_mask, 0, on / 2);
    __m256i ascending = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), wide_ascending = {0, 1, 2, 3};
    int *end = (int *)(page + PAGE) - on;
    __m256i gathered[] = {
        _mm256_mask_i32gather_epi32(ascending, end, ascending, (__m256i)mask, 4),
        _mm256_mask_i64gather_epi64(wide_ascending, end, wide_ascending, (__m256i)wide_mask, 8),
        // One value is the mask, the indexes and the other lanes, and the instruction needs three registers.
        _mm256_mask_i32gather_epi32((__m256i)mask, page + PAGE, (__m256i)mask, (__m256i)mask, 4),
    };
    absorb(gathered, sizeof gathered);
  }
  report("gathers");
}

// LLVM's own masked accesses, in any number of registers, and with lanes for which AVX has none.
#define GENERIC(T, N)                                                                  \
  for (int on = 0; on <= N; on++) {                                                    \
    typedef T Lanes __attribute__((ext_vector_type(N)));                               \
    typedef _Bool Mask __attribute__((ext_vector_type(N)));                            \
    typedef int Indexes __attribute__((ext_vector_type(N)));                           \
    Indexes places;                                                                    \
    for (int at = 0; at < N; at++) places[at] = at;                                    \
    Mask mask = __builtin_convertvector(places < on, Mask);                            \
    T *end = (T *)(page + PAGE) - on;                                                  \
    Lanes loaded = __builtin_masked_load(mask, end, (Lanes)9);                         \
    __builtin_masked_store(mask, loaded + 1, end);                                     \
    Lanes gathered = __builtin_masked_gather(mask, places, end, loaded);               \
    absorb(&loaded, N * sizeof(T)), absorb(&gathered, N * sizeof(T));                  \
  }                                                                                    \
  report(#T #N);

OPAQUE static void generic(char *page) {
  GENERIC(int, 2) GENERIC(int, 4) GENERIC(int, 6) GENERIC(int, 8) GENERIC(int, 16)
  GENERIC(long, 2) GENERIC(long, 4) GENERIC(long, 8) GENERIC(short, 16)
}

int main(void) {
  char *page = (char *)mmap(0, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + PAGE;
  mprotect(page, PAGE, PROT_READ | PROT_WRITE);
  sample(page, PAGE);
  moves_of_floats(page), with_avx2(page), generic(page);
}
