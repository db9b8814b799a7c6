// Inline assembly with flags, the x87 stack and small sets of registers; and stacks that need realigning.
#include <cpuid.h>

#include "check.h"

OPAQUE int order(long a, long b) {
  int is_less;
  _Bool is_equal;
  long is_below;
  __asm__("cmpq %4, %3" : "=@ccl"(is_less), "=@ccz"(is_equal), "=@ccc"(is_below) : "r"(a), "re"(b));
  return is_less * 100 + is_equal * 10 + is_below;
}

OPAQUE long double stacked(long double x, double y) {
  long double sine, cosine, angle, scaled;
  long rounded;
  __asm__("fsincos" : "=t"(cosine), "=u"(sine) : "0"(x));
  __asm__("fpatan" : "=t"(angle) : "0"(x), "u"(y) : "st(1)");
  __asm__("fscale" : "=t"(scaled) : "0"(x), "u"(y));
  __asm__("fistpll %0" : "=m"(rounded) : "t"(y) : "st");
  __asm__("fsub %1, %0" : "+t"(y) : "u"(x));
  return sine * 3 + cosine * 5 + angle * 7 + scaled + rounded + y;
}

OPAQUE unsigned bytes(unsigned a, unsigned b) {
  __asm__("xchgb %h0, %b1; andl %2, %1" : "+Q"(a), "+Q"(b) : "L"(0xffff) : "eax", "st", "mm1", "k1", "xmm20");
  return a * 3 + b;
}

OPAQUE int early_in_place(int x) {
  int sum;
  __asm__("incl %0; addl %2, %0" : "=&a"(sum) : "a"(x), "r"(x));
  return sum;
}

typedef int Vector __attribute__((vector_size(16)));

__attribute__((force_align_arg_pointer)) long realigned(long a, long b, long c, long d, long e, long f, long g) {
  volatile Vector local = {1, 2, 3, g};
  printf("%g\n", 0.5);
  return local[3] + (uintptr_t)&local % 16;
}

__asm__(".text\nmisaligning: pushq %rdi; pushq %rdi; call realigned; addq $16, %rsp; ret");
__asm__(".intel_syntax\nsuccessor: lea rax, [rdi + 1]; ret\n.att_syntax");
long successor(long) __attribute__((visibility("hidden")));
long misaligning(long) __attribute__((visibility("hidden")));

typedef struct { _Alignas(64) long word; } Aligned;

OPAQUE long misalignment(Aligned copy) {
  volatile uintptr_t address = (uintptr_t)&copy;
  return address % 64 + copy.word;
}

OPAQUE long passes_aligned(int depth) {
  return misalignment((Aligned){100}) + (depth ? 2 * passes_aligned(depth - 1) : 0);
}

int main(void) {
  unsigned leaf[4];
  printf("%d %d %d %d\n", order(-1, 1), order(4, 4), order(1, -1), __get_cpuid(1, leaf, leaf + 1, leaf + 2, leaf + 3));
  // More rounds than the stack has registers, so that a missing pop shows.
  for (int round = 0; round < 10; round++) printf("%.18Lg\n", stacked(round * 0.3L, round - 2.25));
  printf("%x %d\n", bytes(0x12345678, 0x9abcdef0), early_in_place(20));
  printf("%ld\n", passes_aligned(4));
  printf("%ld\n", successor(misaligning(77)));
}
