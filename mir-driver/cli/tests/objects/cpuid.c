// The assembly with which programs ask what an x86-64 processor has, and wait for each other.
#include <cpuid.h>
#include <stdio.h>

int main(int count, char **arguments) {
  unsigned a, b, c, d, low, high;
  long kept = (long)arguments[0][0] * count, copy;
  for (int round = 0; round < count + 1; round++) {
    __cpuid(0, a, b, c, d);
    __asm__ volatile("pause; nop\n\tmfence" : : : "memory");
    printf("%x %x %x %x %ld\n", a, b, c, d, kept += b);
  }
  __asm__ volatile("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "0"(7), "2"(0));
  __asm__ volatile("lfence; rdtsc" : "=a"(low), "=d"(high));
  __asm__("mov %1, %0" : "=r"(copy), "+r"(kept) : "0"(-kept));
  printf("%x %d %ld\n", b, (low | high) != 0, copy + kept);
}
