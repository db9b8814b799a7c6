/* Inline assembly with each kind of operand. */
int printf(const char *, ...);

__asm__(".data\nfrom_text: .long 42\n.text");
extern int from_text __attribute__((visibility("hidden")));

int main(void) {
  long sum = 5, cell = 7;
  unsigned char low;
  double twice = 1.5;
  __asm__("addq %1, %0; addq %2, %0; addq %3, %0" : "+&r"(sum) : "r"(10L), "i"(100), "m"(cell) : "cc");
  __asm__("{movl %k1, %k0|not this}\n jmp .Lover%=\n ud2\n.Lover%=:" : "=q"(low) : "r"(sum + 256));
  __asm__("movq $%c1, %0" : "=m"(cell) : "i"(-3));
  __asm__("addsd %0, %0" : "+x"(twice));
  printf("%ld %d %ld %g %d\n", sum, low, cell, twice, from_text);
  return 0;
}
