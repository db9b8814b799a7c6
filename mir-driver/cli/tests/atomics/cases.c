// Prints for each case a checksum of its results, and of the memory that it leaves.
#include <stdio.h>

extern __int128 (*const cases[])(unsigned __int128 *, __int128);

int main(void) {
    static const unsigned long samples[] = {0, 1, -1, 9, 0x7f, 0x80, 0x7fff, 0x8000, 0x7fffffff, 1ul << 31, -1ul >> 1, 1ul << 63};
    enum { COUNT = sizeof samples / sizeof *samples };
    for (int place = 0; cases[place]; place++) {
        unsigned long checksum = 0;
        for (int pair = 0; pair < COUNT * COUNT; pair++) {
            unsigned __int128 cell = samples[pair / COUNT];
            unsigned long result = cases[place](&cell, (long)samples[pair % COUNT]);
            checksum = ((checksum + result) * 31 + cell % 1000003) % 1000000007;
        }
        printf("%d %lu\n", place, checksum);
    }
}
