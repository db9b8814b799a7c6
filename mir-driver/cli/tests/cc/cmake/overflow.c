/* Succeeds if the hardened library stops a word that is too long before it is used. */
#include <signal.h>
#include <unistd.h>

#include "words.h"

static void stopped(int signal) { _exit(0); }

static void visit(const char *word, void *context) { _exit(1); }

int main(void) {
    signal(SIGABRT, stopped);
    each_word("incomprehensibilities", visit, 0);
    return 1;
}
