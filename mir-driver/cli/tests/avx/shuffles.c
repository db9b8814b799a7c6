// Prints the bytes of each shuffle's result. All input bytes differ, and half have the sign that a packing would saturate.
#include <stdio.h>

enum { BYTES = 64 };
extern void (*const shuffles[])(void *to, const void *first, const void *second);

int main(void) {
  _Alignas(16) unsigned char inputs[2 * BYTES];
  for (int at = 0; at < 2 * BYTES; at++) inputs[at] = (at + 1) * 151;
  for (int index = 0; shuffles[index]; index++) {
    _Alignas(16) unsigned char result[BYTES] = {0};
    shuffles[index](result, inputs, inputs + BYTES);
    for (int at = 0; at < BYTES; at++) printf("%d ", result[at]);
    puts("");
  }
}
