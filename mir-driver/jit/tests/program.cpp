// Compiled twice, with PART as 1 and as 2.

extern "C" void note(long);

struct Noisy {
  long number;
  Noisy(long number) : number(number) { note(number); }
  ~Noisy() { note(-number); }
};

struct Failure {
  virtual long code() const { return -1; }
};

// Both parts define it, and it is constructed once.
inline Noisy shared(2);

long throwing(long);

#if PART == 1

extern "C" long catching(long x) {
  static Noisy at_first_call(4);
  try {
    return throwing(x);
  } catch (const Failure &failure) {
    return failure.code();
  }
}

typedef int Lanes __attribute__((vector_size(16)));
unsigned char byte = 200;
short half = -300;
int word = 70000;
double real = 1.5;
Lanes lanes = {1, 2, 3, 4};

extern "C" long choosing(long x) {
  switch (x) {
  case 0: return byte;
  case 1: return half + x;
  case 2: return word + x;
  case 3: return real * x + 2.75;
  case 4: lanes *= Lanes{3, 3, 3, 3}; return lanes[3];
  case 5: return __builtin_strlen("a string of twenty ." + x);
  default: return x * x;
  }
}

#else

static Noisy last(3);
__attribute__((constructor(200))) static void before_all() { note(1); }
__attribute__((destructor)) static void after_all() { note(-1); }

long throwing(long x) {
  Noisy local(5);
  if (x) throw Failure();
  return 100;
}

extern "C" long threading(long x) {
  static void *const steps[] = {&&one, &&ten};
  long sum = 0;
  goto *steps[x];
one:
  sum += 1;
ten:
  return sum + 10;
}

#endif
