// On AArch64 the second store joins the first, above the line between them.
void use(long *);

long paired(long a, long b, long c) {
  long pair[2] = {0, 0};
  use(pair);
  pair[0] = a;
  c = c * c + 3;
  pair[1] = b;
  use(pair);
  return c;
}
