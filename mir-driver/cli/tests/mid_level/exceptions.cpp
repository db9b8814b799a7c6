// Exceptions that cross inlined frames.
extern "C" int printf(const char *, ...);

#define FORCED static inline __attribute__((always_inline))

struct Noisy {
  int name;
  ~Noisy() { printf("drop %d\n", name); }
};
struct First { int code; };
struct Second : First {};

static __attribute__((noinline)) void raise(int kind) {
  switch (kind) {
  case 1: throw First{11};
  case 2: throw Second{{22}};
  case 3: throw 33;
  case 4: throw 4.5;
  }
}

FORCED int plain(int kind) {
  raise(kind);
  return 1;
}

FORCED int cleans(int kind) {
  Noisy noisy{1};
  return plain(kind) + 1;
}

// Its types come in another order than those of its callers.
FORCED int catches(int kind) {
  Noisy noisy{2};
  try {
    return cleans(kind);
  } catch (int code) {
    return code;
  } catch (Second &second) {
    printf("again %d\n", second.code);
    throw;
  }
}

static int takes_all(int kind) {
  try {
    return catches(kind);
  } catch (...) {
    return -1;
  }
}

static int never_throws(int kind) noexcept { return takes_all(kind); }

static int outer(int kind) {
  Noisy noisy{3};
  try {
    return catches(kind) + never_throws(kind);
  } catch (First &first) {
    return first.code;
  }
}

int main() {
  for (int kind = 0; kind < 5; kind++) {
    try {
      printf("%d\n", outer(kind));
    } catch (double number) {
      printf("%f %d\n", number, never_throws(kind));
    }
  }
  printf("done\n");
}
