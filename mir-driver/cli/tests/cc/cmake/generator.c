#include "generator.h"

const char *word_for(unsigned number) {
    switch (number % 6) {
    case 0: return "six";
    case 2:
    case 4: return "even";
    case 3: return "three";
    default: return "odd";
    }
}
