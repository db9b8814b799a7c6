#include <cstdio>

struct Noisy {
  int tag;
  ~Noisy() { printf("drop %d\n", tag); }
};

template <class T> struct Fault {
  explicit Fault(T value) : value(value) {}
  virtual ~Fault() {}
  T value;
};

inline int &shared_count() {
  static int count = printf("first\n");
  return count;
}

void through(int round, void (*call)(int));
