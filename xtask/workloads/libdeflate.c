#include "libdeflate.h"
#include "sample.h"

/* The repeats give compression, decompression and each checksum a fair share of the time. */
int main(int argc, char **argv) {
  size_t size = 100000 * (size_t)atoi(argv[1]);
  unsigned char *text = sample_text(size), *packed = malloc(2 * size), *back = malloc(size);
  struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
  for (int level = 1; level <= 9; level += 4) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
    size_t packed_size = libdeflate_zlib_compress(compressor, text, size, packed, 2 * size);
    require(packed_size > 0, "deflate");
    for (int i = 0; i < 12; i++)
      require(!libdeflate_zlib_decompress(decompressor, packed, packed_size, back, size, NULL), "inflate");
    require(!memcmp(text, back, size), "round trip");
    printf("level %d: %zu bytes\n", level, packed_size);
    libdeflate_free_compressor(compressor);
  }
  uint32_t adler = 1, crc = 0;
  for (int i = 0; i < 400; i++) adler = libdeflate_adler32(adler, text, size);
  for (int i = 0; i < 200; i++) crc = libdeflate_crc32(crc, text, size);
  printf("adler %08x, crc %08x\n", adler, crc);
}
