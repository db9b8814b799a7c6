#include "words.h"

#include <string.h>

static _Thread_local int seen;

int each_word(const char *text, void (*visit)(const char *word, void *context), void *context) {
    char word[16];
    while (*(text += strspn(text, " "))) {
        size_t length = strcspn(text, " ");
        /* Only _FORTIFY_SOURCE checks the length. */
        memcpy(word, text, length);
        word[length] = 0;
        visit(word, context);
        text += length;
        seen++;
    }
    return seen;
}
