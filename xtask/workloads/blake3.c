#include "blake3.h"
#include "sample.h"

static uint8_t key[BLAKE3_KEY_LEN];

/* Hashes the text in messages of `length` bytes. Each hash is the key of the next. */
static void hash_in_pieces(const unsigned char *text, size_t size, size_t length) {
  for (size_t at = 0; at + length <= size; at += length) {
    blake3_hasher hasher;
    blake3_hasher_init_keyed(&hasher, key);
    blake3_hasher_update(&hasher, text + at, length);
    blake3_hasher_finalize(&hasher, key, sizeof key);
  }
}

/* A long message is hashed eight chunks at a time, one of 4 KiB four at a time, and a short one block by block. */
int main(int argc, char **argv) {
  size_t size = 1 << 18;
  unsigned char *text = sample_text(size);
  for (int round = 0; round < 10 * atoi(argv[1]); round++) {
    for (int i = 0; i < 6; i++) hash_in_pieces(text, size, size);
    hash_in_pieces(text, size, 4096);
    hash_in_pieces(text, size, 500);
  }
  printf("%016llx\n", hash_bytes(key, sizeof key));
}
