#include <stdexcept>
#include <string>
#include <thread>

#include "generator.h"
#include "words.h"

static void count_even(const char *word, void *count) {
    if (word == std::string("stop")) throw std::runtime_error(word);
    *static_cast<int *>(count) += word == std::string("even");
}

int main() {
    std::string text;
    for (unsigned number = 0; number < 60; number++) text += std::string(word_for(number)) + "  ";
    int even = 0, seen_there = 0;
    std::thread([&] { seen_there = each_word(text.c_str(), count_even, &even); }).join();
    try {
        each_word("even stop even", count_even, &even);
    } catch (const std::runtime_error &) {
        return !(even == 21 && seen_there == 60 && each_word("", count_even, &even) == 1);
    }
    return 1;
}
