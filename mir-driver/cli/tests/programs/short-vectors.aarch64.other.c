typedef long one __attribute__((vector_size(8)));
one ours(one a, long between, one b);

one theirs(long between, one a) { return ours(a, between, (one){3}); }
