/* `located` is on line 4. */
int printf(const char *, ...);

__attribute__((noinline)) int located(int value) {
  return printf("%d\n", value) + 1;
}

int main(void) {
  located(1);
  return 0;
}
