void use(long *);

// On AArch64 the second store joins the first, above the line between them.
long paired(long a, long b, long c) {
  long pair[2] = {0, 0};
  use(pair);
  pair[0] = a;
  c = c * c + 3;
  pair[1] = b;
  use(pair);
  return c;
}

// Pipelined, an iteration starts before the last one has stored.
void overlapped(const long *restrict numbers, long count) {
  long squares[100];
  for (long i = 0; i < count; i++) squares[i] = numbers[i] * numbers[i] + 1;
  use(squares);
}
