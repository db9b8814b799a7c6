// Inlined exception specifications give one landing pad several filters, with catches before, between and after them.
#include <cstdio>
#include <exception>

struct A {};
struct B {};
struct C {};
struct D {};

static void fail(int which) {
  if (which == 0) throw A();
  if (which == 1) throw B();
  if (which == 2) throw C();
  if (which == 3) throw D();
  throw which;
}
static void (*volatile call)(int) = fail;

#define INLINE static inline __attribute__((always_inline))

INLINE void inner(int which) throw(B, C, D) {
  try { call(which); } catch (A &) { std::putchar('o'); }
}

INLINE int outer(int which) throw(C) {
  try { inner(which); } catch (B &) { return 1; }
  return 0;
}

static int unexpected_count;

__attribute__((noinline)) static int handler_of(int which) {
  try { return outer(which); } catch (int) { return -1; } catch (C &) { return 2; }
}

int main() {
  std::set_unexpected([] { unexpected_count++; throw C(); });
  bool is_right = handler_of(0) == 0 && handler_of(1) == 1 && handler_of(2) == 2 && unexpected_count == 0;
  // Each of the two specifications forbids one of these.
  is_right = is_right && handler_of(3) == 2 && unexpected_count == 1 && handler_of(4) == 2 && unexpected_count == 2;
  std::puts(is_right ? "k" : " wrong");
}
