// Every 128-bit atomic operation in every ordering against plain arithmetic, then two threads on one variable.
#include <pthread.h>
#include <stdio.h>

typedef unsigned __int128 Wide;
#define WIDE(high, low) ((Wide)(high) << 64 | (low))
#define CHECK(condition) if (!(condition)) printf("line %d: %s\n", __LINE__, #condition)

static const Wide samples[] = {0, 1, -1, WIDE(0, -1ul), WIDE(1, 0), WIDE(1, 1), WIDE(1ul << 63, 1), WIDE(5, 1ul << 63)};
static struct { Wide before, value, after; } cell;

#define MODIFY(builtin, Type, order, stored) \
    cell.value = a; \
    CHECK((Wide)builtin((Type *)&cell.value, b, order) == a && cell.value == (stored))

#define SWAP(is_weak, order) \
    seen = b, cell.value = a; \
    while (!(has_stored = __atomic_compare_exchange_n(&cell.value, &seen, ~b, is_weak, order, __ATOMIC_RELAXED)) \
           && is_weak && seen == b) {} \
    CHECK(has_stored == (a == b) && seen == a && cell.value == (a == b ? ~b : a))

#define OPERATIONS(name, order, load_order, store_order) \
    __attribute__((noinline)) static void name(Wide a, Wide b) { \
        Wide seen; \
        _Bool has_stored; \
        __atomic_store_n(&cell.value, a, store_order); \
        CHECK(cell.value == a); \
        cell.value = b; \
        CHECK(__atomic_load_n(&cell.value, load_order) == b && cell.value == b); \
        SWAP(0, order); \
        SWAP(1, order); \
        MODIFY(__atomic_exchange_n, Wide, order, b); \
        MODIFY(__atomic_fetch_add, Wide, order, a + b); \
        MODIFY(__atomic_fetch_sub, Wide, order, a - b); \
        MODIFY(__atomic_fetch_and, Wide, order, a & b); \
        MODIFY(__atomic_fetch_nand, Wide, order, ~(a & b)); \
        MODIFY(__atomic_fetch_or, Wide, order, a | b); \
        MODIFY(__atomic_fetch_xor, Wide, order, a ^ b); \
        MODIFY(__atomic_fetch_max, Wide, order, a > b ? a : b); \
        MODIFY(__atomic_fetch_min, Wide, order, a < b ? a : b); \
        MODIFY(__atomic_fetch_max, __int128, order, (__int128)a > (__int128)b ? a : b); \
        MODIFY(__atomic_fetch_min, __int128, order, (__int128)a < (__int128)b ? a : b); \
        CHECK(cell.before == 0 && cell.after == 0); \
    }

OPERATIONS(relaxed, __ATOMIC_RELAXED, __ATOMIC_RELAXED, __ATOMIC_RELAXED)
OPERATIONS(acquiring, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)
OPERATIONS(releasing, __ATOMIC_RELEASE, __ATOMIC_RELAXED, __ATOMIC_RELEASE)
OPERATIONS(both, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE, __ATOMIC_RELEASE)
OPERATIONS(sequential, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)

#ifdef __aarch64__
typedef long double Quad;
#else
typedef __float128 Quad;
#endif

__attribute__((noinline)) static void floats(Quad *place, Quad a, Quad b) {
    Quad seen;
    __atomic_store(place, &a, __ATOMIC_RELEASE);
    CHECK(__atomic_fetch_add(place, b, __ATOMIC_SEQ_CST) == a);
    __atomic_load(place, &seen, __ATOMIC_ACQUIRE);
    CHECK(seen == a + b);
}

enum { STEPS = 20000 };
static Wide total;

// The halves are always equal, unless an access is torn.
static void *count(void *unused) {
    for (int step = 0; step < STEPS; step++) {
        Wide old = __atomic_fetch_add(&total, WIDE(1, 1), __ATOMIC_RELAXED);
        CHECK(old >> 64 == (unsigned long)old);
#ifndef LOADS_TEAR
        Wide seen = __atomic_load_n(&total, __ATOMIC_RELAXED);
        CHECK(seen >> 64 == (unsigned long)seen);
#endif
    }
    return unused;
}

int main(void) {
    enum { COUNT = sizeof samples / sizeof *samples };
    for (int pair = 0; pair < COUNT * COUNT; pair++) {
        Wide a = samples[pair / COUNT], b = samples[pair % COUNT];
        relaxed(a, b), acquiring(a, b), releasing(a, b), both(a, b), sequential(a, b);
    }
    static Quad quad;
    static volatile Quad third = 1.0 / 3;
    floats(&quad, third, 1e10);

#ifdef ONE_THREAD
    count(0), count(0);
#else
    pthread_t other;
    pthread_create(&other, 0, count, 0);
    count(0);
    pthread_join(other, 0);
#endif
    CHECK(total == WIDE(2 * STEPS, 2 * STEPS));
    puts("done");
}
