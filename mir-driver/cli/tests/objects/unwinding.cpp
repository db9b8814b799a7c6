// Exceptions pass through cleanups, catches, a filter and frames with saved registers. It needs no header.
extern "C" int printf(const char *, ...);

struct Base { int value; };
struct Derived : Base { Derived(int value) : Base{value} {} };
struct Noisy {
  int value;
  ~Noisy() { printf("drop %d\n", value); }
};

template <int N> __attribute__((noinline)) int fail(int kind) {
  switch (kind) {
  case 1: throw N;
  case 2: throw Derived(N + 1);
  case 3: throw 2.5;
  case 4: throw 'c';
  case 5: return printf("five\n");
  }
  return 0;
}

__attribute__((noinline)) int filtered(int kind) throw(int, Base, double, char) {
  if (kind == 0)
    return 7;
  Noisy outer{kind};
  int sum = fail<10>(kind - 4);
  Noisy inner{sum};
  return sum + fail<20>(kind);
}

int main() {
  long a = 1, b = 2, c = 3;
  for (int kind = 0; kind < 10; kind++) {
    try {
      try {
        a += filtered(kind);
      } catch (double) {
        b *= 3;
        throw;
      }
    } catch (int value) {
      b += value;
    } catch (const Base &base) {
      c += base.value;
    } catch (...) {
      c *= a;
    }
    printf("%ld %ld %ld\n", a, b, c);
  }
}
